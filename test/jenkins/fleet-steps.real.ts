import { has } from '../doctor/helpers';
import {
  answerGate,
  buildsOf,
  expectChainToEndWithOneSlot,
  expectWaitingBuildsToGiveUpSlots,
  firstOf,
} from '../stories/waiting-builds';
import { accessTo, type Api, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { freestyle, parameters, pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { libraryWith } from './library';
import { LESSER_USER, RealJenkins, slowly } from './real-jenkins';

const implicit = (folder: string) => `
import org.jenkinsci.plugins.workflow.libs.*
def library = new LibraryConfiguration('team', new SCMSourceRetriever(new jenkins.plugins.git.GitSCMSource('${folder}')))
library.implicit = true
library.defaultVersion = 'main'
GlobalLibraries.get().libraries = [library]`;

/** Waits at a gate, and then uses the steps' names as a script may on one Jenkins, and at last goes past ours. */
const GOES_PAST = pipeline(
  `input id: 'Go', message: 'Go on?'
  echo "seen \${milestone}"
  steps.build job: 'quick', quietPeriod: 0`,
  parameters('milestone'),
);

async function startAtGate(api: Api, job: string) {
  await api.saveJob(job, GOES_PAST, { onLoss: 'never' });
  const build = await api.submit(job, { parameters: { milestone: '1.2' } });
  await slowly(async () => (await api.read(`/builds/${build.id}/inputs`)).items.length > 0);
  return build;
}

async function isGuarded(jenkins: RealJenkins, job: string) {
  await slowly(
    async () => (await jenkins.send(`/job/${job}/1/input/Go/proceedEmpty`, { method: 'POST' })).status < 400,
  );
  await slowly(async () => (await readOn(jenkins, `/job/${job}/1/consoleText`)).includes('Finished: '));
  expect(await readOn(jenkins, `/job/${job}/1/consoleText`)).toMatch(
    /seen 1\.2[^]*sees one controller only[^]*Finished: FAILURE/,
  );
}

/** Together the three are too large for one answer, and the last is by itself. It loses its stamp while it runs. */
const LARGE = `def text = 'x'
  for (int i = 0; i < 21; i++) text += text
  def given = { value -> [string(name: 'UNUSED', value: value)] }
  input 'Go on?'
  parallel(['a', 'b', 'c'].collectEntries { [it, { build job: 'small', parameters: given(text) }] })
  build = build 'small'
  build job: 'small', parameters: given(text + text)`;

it('on a real Jenkins with one executor, builds that wait end, also after a crash, and none is green without the hook', async () => {
  const [first, jenkins] = await Promise.all([startScheduler(), RealJenkins.start({ executors: 1 })]);
  bodyOf(await first.put('/controllers/one', accessTo(jenkins)));
  await first.saveJob('warm', pipeline("node { echo 'warm' }"));
  const warm = await first.submit('warm');
  await slowly(() => first.ended(warm));
  await expectChainToEndWithOneSlot(first);
  await slowly(async () => (await jenkins.script('print Jenkins.get().toComputer().executors.size()')) === '1');
  await expectWaitingBuildsToGiveUpSlots(first);

  // A job of the controller's own gets the plugin's step.
  await byHand(jenkins, '/createItem?name=own', pipeline("build 'nothing'"));
  await byHand(jenkins, '/job/own/build?delay=0sec');
  await slowly(async () => (await readOn(jenkins, '/job/own/1/consoleText')).includes('No item named nothing found'));
  expect(await readOn(jenkins, '/job/own/1/consoleText')).not.toContain('jenkins-scheduler');

  await first.saveJob('small', freestyle('true'));
  await first.saveJob('large', pipeline(LARGE));
  const large = await first.submit('large');
  await slowly(async () => (await first.log(large)).includes('Go on?'));
  await jenkins.script("Jenkins.get().getItem('large').description = 'Its own words'");
  await answerGate(first, large);
  expect(await first.ended(large)).toMatchObject({ status: 'failed' });
  expect(await first.log(large)).toMatch(/Build small #4 completed[^]*over the limit of 4 MB/);

  const left = await startAtGate(first, 'left');
  bodyOf(await first.put('/fleet', { loadHook: false }));
  await first.reaches(left, { waiting: { reason: 'missing_feature', message: has('--load-hook yes') } });
  await isGuarded(jenkins, 'left');
  expect(await first.ended(left)).toMatchObject({ status: 'failed' });
  bodyOf(await first.put('/fleet', { loadHook: true }));

  const resumed = await startAtGate(first, 'resumed');
  await first.saveJob('once', pipeline("input 'Go on?'"), { onLoss: 'never' });
  const script = `pipeline { agent any
    stages { stage('s') { steps { script { echo "got \${build('once').result}"; build 'quick' } } } } }`;
  await first.saveJob('resuming', pipeline(script), { onLoss: 'never' });
  const parent = await first.submit('resuming');
  const child = await firstOf(first, 'once');
  await slowly(async () => (await first.read(`/builds/${child.id}/inputs`)).items.length > 0);
  await slowly(async () => (await first.log(parent)).includes('Starting building'));
  await first.stop();
  // What Jenkins does first when it shuts down. The steps have not ended for that.
  await jenkins.script('org.jenkinsci.plugins.workflow.cps.CpsFlowExecution.suspendAll()');
  const body = JSON.stringify({ waitMs: 0, runs: [] });
  const { runs } = await (await jenkins.send('/jsched-questions/', { method: 'POST', body })).json();
  expect(runs.map(({ state, problem }) => problem ?? state)).toEqual(['loading', 'loading', 'loading']);
  await jenkins.kill();
  await jenkins.boot();
  await isGuarded(jenkins, 'resumed');
  const api = await startScheduler(first.environment);
  // Until the controller has the hook again, the answer gets a 503.
  await slowly(() => answerGate(api, child).then(() => true));
  expect(await slowly(() => api.ended(parent))).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
  expect(await api.log(parent)).toMatch(/Resuming[^]*got SUCCESS[^]*Build quick #2 completed/);
  expect(await buildsOf(api, 'once')).toHaveLength(1);
  expect(await api.ended(resumed)).toMatchObject({ status: 'failed' });
  expect(
    await jenkins.script(
      `print hudson.ExtensionList.lookup(org.jenkinsci.plugins.workflow.flow.StepListener).findAll { it.class.name =~ 'jsched' }*.runId`,
    ),
  ).toBe('[null]');

  await jenkins.script(
    implicit(await libraryWith({ 'vars/deploy.groovy': "def call() { build job: 'quick', quietPeriod: 0 }" })),
  );
  const apiToken = await jenkins.script(LESSER_USER);
  // Or the administrator's token might load the hook into the new process.
  bodyOf(await api.put('/fleet', { loadHook: false }));
  await jenkins.kill();
  await jenkins.boot();
  bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), username: 'lesser', apiToken }));
  bodyOf(await api.put('/fleet', { loadHook: true }));
  await api.saveJob('hidden', pipeline('deploy()'));
  const hidden = await api.submit('hidden');
  expect(await slowly(() => api.ended(hidden))).toMatchObject({
    status: 'error',
    reason: has('loads the library "team"'),
  });
  for (const job of ['hidden', 'top']) {
    const { waiting } = await api.waitsFor(await api.submit(job), 'missing_feature');
    expect(waiting.message).toContain('Grant the user Overall/Administer');
  }

  await api.saveJob('early', pipeline("input id: 'Go', message: 'Go?'"));
  const early = await api.running(await api.submit('early'));
  await slowly(async () => (await api.log(early)).includes('Go?'));
  bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
  await slowly(async () => (await api.read('/controllers/one')).features.every(({ state }) => state !== 'missing'));
  await answerGate(api, early);
  expect(await slowly(() => api.ended(early))).toMatchObject({ status: 'error', reason: has('had no hook when') });
});
