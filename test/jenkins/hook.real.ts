import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EventCenter } from '../../src/events/event-center';
import { answerIn, consoleScript, hookScript, loadableHook } from '../../src/jenkins/client/groovy-files';
import { HOOK_PARTS } from '../../src/jenkins/client/hook-parts';
import { withStamp } from '../../src/jenkins/job-xml/copy/ownership-stamp';
import { Installation } from '../../src/platform/database/installation';
import { beginOperation, has } from '../maintenance/helpers';
import { blockedBuildOutlivesRestart } from '../stories/labels';
import { accessTo, type Api, bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { onCleanup } from '../support/cleanup';
import { concurrentJob, freestyle, parameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { RealJenkins, slowly } from './real-jenkins';

const SINCE_FIRST_RELEASE = ['JschedBirths', 'JschedRunChanges'];
const LOADED = [...SINCE_FIRST_RELEASE, 'JschedLeftovers', 'JschedQueueFile', 'JschedTimers'].sort();

/** These controllers have no plugins. */
const UNUSED = HOOK_PARTS.filter((it) => it.installedOnly || it.forPipelines).map(({ name }) => name);

/** The classes of what hooks have put into Jenkins. */
async function listenersOn(jenkins: RealJenkins) {
  const printed = await jenkins.script(`
    def state = Jenkins.classLoader.loadClass('hudson.model.Queue$State')
    def lists = [hudson.model.listeners.RunListener, hudson.model.listeners.ItemListener, hudson.model.Queue.QueueDecisionHandler]
    def all = lists.collectMany { ExtensionList.lookup(it) } + [hudson.model.Queue.XSTREAM.mapper.getLocalConverter(state, 'items')]
    print all.findAll().collect { it.getClass().name }.findAll { it.startsWith('Jsched') }.sort().join(' ')`);
  return printed.split(' ').filter(Boolean);
}

async function featuresAre(api: Api, state: string) {
  await slowly(async () => {
    const controller = await api.read('/controllers/one');
    const features = controller.features.filter(({ name }) => !UNUSED.includes(name));
    expect(controller.features.find(({ name }) => name === 'steps').state).toBe('optional');
    expect({ ...controller, features }).toMatchObject({ state: 'up', features: features.map(() => ({ state })) });
    return true;
  });
}

async function load(jenkins: RealJenkins, installationId: string, version: string, more = {}) {
  const sources = { ...loadableHook().sources, ...more };
  const input = { installationId, version, sources, order: Object.keys(sources) };
  return JSON.parse(answerIn(await jenkins.script(consoleScript(['hook/loader', 'load-hook'], input)))).parts;
}

/** A process that has ended may stay a zombie where nothing reaps it. */
const isAlive = (pid: number) =>
  readFile(`/proc/${pid}/stat`, 'utf8').then(
    (stat) => !/\) Z /.test(stat),
    () => false,
  );

/** Until a process has become `sleep`, it has the shell's environment and output. */
const leave = (variables = '') =>
  `${variables} sleep 600 >/dev/null 2>&1 &\nuntil grep -qx sleep /proc/$!/comm; do :; done\necho "left $!"`;
const LEAVES = `${leave()}\n${leave('BUILD_ID=dontKillMe')}`;

/** Whether a build's process and its `dontKillMe` process are alive after its end. */
async function survivorsOf(api: Api, job: string) {
  const submitted = await api.submit(job);
  const log = await api.log(await slowly(() => api.ended(submitted)));
  const pids = log.match(/(?<=^left )\d+/gm).map(Number);
  const alive = await Promise.all(pids.map(isAlive));
  for (const pid of pids.filter((_, index) => alive[index])) onCleanup(() => process.kill(pid));
  return alive;
}

/** A job whose next number differs from the controller's. */
async function saveLeaver(api: Api, name: string, xml = freestyle(LEAVES)) {
  await api.saveJob(name, xml);
  await api.cancel(await api.submit(name, { requires: { labels: 'nowhere' } }));
}

it('with only a URL and a token, the hook is in each process, acts on our copies alone, and leaves no trace', async () => {
  const [api, jenkins] = await Promise.all([startScheduler(), RealJenkins.start({ plugins: false })]);
  const { id } = api.app.get(Installation);
  bodyOf(await api.put('/controllers/one', accessTo(jenkins)));
  await featuresAre(api, 'present');
  expect(await listenersOn(jenkins)).toEqual(LOADED);

  await saveLeaver(api, 'app');
  await saveLeaver(api, 'concurrent', concurrentJob(LEAVES));
  await saveLeaver(api, 'daemon', freestyle(LEAVES, parameters('BUILD_ID')));
  expect(await survivorsOf(api, 'app')).toEqual([false, true]);
  expect(await survivorsOf(api, 'concurrent')).toEqual([false, true]);
  expect(await survivorsOf(api, 'daemon')).toEqual([true, true]);

  const stamp = withStamp('', { installationId: 'another', jobId: 1, versionId: 1, name: 'theirs' });
  await byHand(jenkins, '/createItem?name=theirs', freestyle('true', `<description>${stamp}</description>`));
  await byHand(jenkins, '/createItem?name=own', freestyle('true'));
  const queued = await jenkins.script(`
    def queue = { name, cause -> Jenkins.get().queue.schedule2(Jenkins.get().getItem(name), 600, new CauseAction(cause)).accepted }
    print(['app', 'theirs', 'own'].collect { queue(it, new hudson.triggers.TimerTrigger.TimerTriggerCause()) })
    queue('concurrent', new Cause.RemoteCause('host', 'jsched-${id}-9-1'))
    queue('daemon', new Cause.RemoteCause('host', 'jsched-another-9-1'))
    Jenkins.get().queue.save()`);
  expect(queued).toBe('[false, true, true]');

  await jenkins.kill();
  await slowly(async () => (await api.read('/controllers/one')).state !== 'up');
  const [afterCrash] = await Promise.all([survivorsOf(api, 'app'), jenkins.boot()]);
  expect(afterCrash).toEqual([false, true]);
  const { items } = await jenkins.json('/queue', 'items[task[name]]');
  expect(items.map(({ task }) => task.name).sort()).toEqual(['daemon', 'own', 'theirs']);
  await jenkins.script('Jenkins.get().queue.clear()');

  await blockedBuildOutlivesRestart(api, jenkins, () => jenkins.kill('SIGTERM').then(() => jenkins.boot()));

  const restart = await beginOperation(api, 'restart', { all: true, allowGaps: true });
  await slowly(async () => (await api.read(`/operations/${restart.id}`)).finishedAt);
  expect(await api.read(`/operations/${restart.id}`)).toMatchObject({ status: 'succeeded' });
  expect(await listenersOn(jenkins)).toEqual(LOADED);

  bodyOf(await api.put('/fleet', { loadHook: false }));
  await featuresAre(api, 'missing');
  expect(await listenersOn(jenkins)).toEqual([]);
  bodyOf(await api.put('/fleet', { loadHook: true }));
  await featuresAre(api, 'present');

  const pipeline = 'import org.jenkinsci.plugins.workflow.job.WorkflowRun';
  expect(await load(jenkins, id, 'newer', { pipeline })).toMatchObject({ timers: null, pipeline: has('WorkflowRun') });
  expect(await listenersOn(jenkins)).toEqual(LOADED);
  await api.delete('/controllers/one').expect(204);
  expect(await listenersOn(jenkins)).toEqual([]);
  // Our copies stay, and so do the users that their runs name as causes.
  const rest = (await readdir(jenkins.home, { recursive: true })).filter((path) => !/^(jobs|users)\//.test(path));
  expect(rest.filter((path) => /jsched|groovy$/i.test(path))).toEqual(['init.groovy.d/0-set-up.groovy']);
});

const firstRelease = async (settings: Record<string, string>) =>
  (await readFile(join(__dirname, '../releases/ee44891/hook.groovy'), 'utf8')).replace(
    /(?<=^ {2}(JSCHED_\w+): )''/gm,
    (_, name) => `'${settings[name] ?? ''}'`,
  );

it.each([
  ["the first release's", firstRelease, ['JschedQueueFile', 'JschedRuns', 'JschedShutdown', 'JschedTimers']],
  ["this release's", hookScript, [...LOADED, 'JschedPushes', 'JschedShutdown'].sort()],
])('loading over %s installed hook leaves one of each listener, and its pushes', async (_, scriptFor, installed) => {
  const listeners = [...new Set<string>([...installed, ...SINCE_FIRST_RELEASE])].sort();
  const api = await startScheduler();
  const { token } = await api.as('default', 'enrolment');
  const settings = { JSCHED_URL: api.url, JSCHED_ENROLMENT_TOKEN: token, JSCHED_CONTROLLER_NAME: 'one' };
  const initScripts = { 'jsched.groovy': await scriptFor(settings) };
  const jenkins = await RealJenkins.start({ plugins: false, initScripts });
  const pushes = [];
  api.app.get(EventCenter).on('controller.pushed', ({ event }) => void pushes.push(event));
  const expectAtWork = async (expected = listeners) => {
    pushes.length = 0;
    const build = await api.submit('app');
    await slowly(() => api.ended(build));
    await slowly(() => pushes.includes('ended'));
    expect(await listenersOn(jenkins)).toEqual(expected);
  };
  await api.saveJob('app', freestyle('true'));
  await slowly(() => jenkins.printed.includes('registered as one'));
  await expectAtWork();
  await load(jenkins, api.app.get(Installation).id, 'newer');
  await expectAtWork();

  const timers =
    "print System.identityHashCode(hudson.model.Queue.QueueDecisionHandler.all().find { it.class.name == 'JschedTimers' })";
  const loaded = await jenkins.script(timers);
  bodyOf(await api.put('/fleet', { loadHook: false }));
  await slowly(async () => (await jenkins.script(timers)) !== loaded);
  await expectAtWork(installed);
  expect((await api.read('/controllers/one')).features).toContainEqual(
    expect.objectContaining({ name: 'timers', state: 'present' }),
  );

  const from = jenkins.printed.length;
  await jenkins.script(hookScript(settings));
  await slowly(() => jenkins.printed.includes('registered as one', from));
  await expectAtWork([...LOADED, 'JschedPushes', 'JschedShutdown'].sort());
});
