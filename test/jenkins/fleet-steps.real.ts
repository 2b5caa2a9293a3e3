import { has } from '../doctor/helpers';
import {
  answerGate,
  buildsOf,
  expectChainToEndWithOneSlot,
  expectWaitingBuildsToGiveUpSlots,
  firstOf,
} from '../stories/waiting-builds';
import { accessTo, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { pipeline } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { libraryWith } from './library';
import { LESSER_USER, RealJenkins, slowly } from './real-jenkins';

const implicit = (folder: string) => `
import org.jenkinsci.plugins.workflow.libs.*
def library = new LibraryConfiguration('team', new SCMSourceRetriever(new jenkins.plugins.git.GitSCMSource('${folder}')))
library.implicit = true
library.defaultVersion = 'main'
GlobalLibraries.get().libraries = [library]`;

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

  await first.saveJob('once', pipeline("input 'Go on?'"), { onLoss: 'never' });
  const script = `pipeline { agent any
    stages { stage('s') { steps { script { echo "got \${build('once').result}"; build 'quick' } } } } }`;
  await first.saveJob('resuming', pipeline(script), { onLoss: 'never' });
  const parent = await first.submit('resuming');
  const child = await firstOf(first, 'once');
  await slowly(async () => (await first.read(`/builds/${child.id}/inputs`)).items.length > 0);
  await slowly(async () => (await first.log(parent)).includes('Starting building'));
  await first.stop();
  await jenkins.kill();
  await jenkins.boot();
  const api = await startScheduler(first.environment);
  // Until the controller has the hook again, the answer gets a 503.
  await slowly(() => answerGate(api, child).then(() => true));
  expect(await slowly(() => api.ended(parent))).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
  expect(await api.log(parent)).toMatch(/Resuming[^]*got SUCCESS[^]*Build quick #2 completed/);
  expect(await buildsOf(api, 'once')).toHaveLength(1);

  await jenkins.script(
    implicit(await libraryWith({ 'vars/deploy.groovy': "def call() { build job: 'quick', quietPeriod: 0 }" })),
  );
  const apiToken = await jenkins.script(LESSER_USER);
  await jenkins.kill();
  await jenkins.boot();
  bodyOf(await api.put('/controllers/one', { ...accessTo(jenkins), username: 'lesser', apiToken }));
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
});
