import { AttemptsRepository } from '../../src/builds/lifecycle/attempts.repository';
import { bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { AT_ONCE, FOR_LONG, freestyle, pipeline, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  addControllers,
  alertIs,
  alertsOf,
  auditOf,
  beginOperation,
  has,
  operationEnded,
  operationIs,
  phasesOf,
  pollEvery,
  postsTo,
  runOperation,
  withholdAnswers,
  withOutdatedPlugin,
} from './helpers';

const ONLY = { controllers: ['a'], allowGaps: true };

describe('a drain', () => {
  it('lets a build finish, starts no more, and says why', async () => {
    pollEvery(100);
    const api = await startScheduler();
    const jenkins = await api.addController('a');
    await api.saveJob('asks', pipeline("input id: 'Go', message: 'go?'"));
    await api.saveJob('app', freestyle('true'));
    const running = await api.running(await api.submit('asks'));
    expect(bodyOf(await api.post('/controllers/a/drain', { reason: 'a new disk' }))).toMatchObject({
      drained: true,
      builds: 1,
      drain: { reason: 'a new disk', deadline: null },
    });
    const waiting = await api.submit('app');
    await until(() => byHand(jenkins, '/job/asks/1/input/Go/proceedEmpty').then(() => true));
    expect(await api.ended(running)).toMatchObject({ status: 'succeeded' });
    await api.reaches(waiting, { waiting: { reason: 'drained', message: has('a new disk') } });
    bodyOf(await api.post('/controllers/a/resume'));
    expect(await api.ended(waiting)).toMatchObject({ status: 'succeeded' });
    expect(await auditOf(api, 'controller.drain')).toMatchObject([{ target: 'a', details: { reason: 'a new disk' } }]);
  });

  it('moves a rerun build at its deadline, once it has stopped and ahead of its group, and leaves a never build', async () => {
    pollEvery(100);
    const api = await startScheduler();
    const a = await api.addController('a');
    await api.saveJob('test', sleeper(), { concurrency: { group: 'stage' } });
    await api.saveJob('deploy', sleeper(), { onLoss: 'never' });
    const test = await api.running(await api.submit('test', FOR_LONG));
    const deploy = await api.running(await api.submit('deploy', FOR_LONG));
    const next = await api.submit('test', AT_ONCE);
    const b = await api.addController('b');
    bodyOf(await api.post('/controllers/a/drain', { deadline: '1h' }));
    await api.saveJob('other', freestyle('sleep 0.6'));
    await api.run('other');
    expect(a.executions.map(({ finishedAt }) => finishedAt)).toEqual([null, null]);

    let stops = 0;
    a.onRequest = ({ path }) => (a.faults = path.endsWith('/stop') && ++stops === 1 ? { status: 502 } : {});
    bodyOf(await api.post('/controllers/a/drain', { deadline: 0 }));
    const moved = { controller: 'a', status: 'moved' };
    await api.reaches(test, { status: 'running', attempts: [moved, { controller: 'b' }] });
    expect([stops, a.executions]).toMatchObject([2, [{ result: 'ABORTED' }, { job: 'deploy', finishedAt: null }]]);
    expect(b.executions.filter(({ job }) => job === 'test')).toMatchObject([{ parameters: { T: '600' } }]);
    expect(+new Date(b.executions[1].startedAt)).toBeGreaterThanOrEqual(+new Date(a.executions[0].finishedAt));
    await api.reaches(next, { status: 'queued', attempts: [] });
    await api.reaches(deploy, { status: 'running', attempts: [{ controller: 'a' }] });
  });

  it('leaves a build its own failure, though that is seen only after the deadline', async () => {
    const api = await startScheduler();
    const a = await api.addController('a');
    await api.saveJob('app', pipeline("input id: 'Go', message: 'go?'; error 'broken'"));
    const build = await api.running(await api.submit('app'));
    const polls = withholdAnswers(a, (url) => url.startsWith('/queue/'));
    await polls.reached();
    await until(() => byHand(a, '/job/app/1/input/Go/proceedEmpty').then(() => true));
    await until(() => a.executions[0].result === 'FAILURE');
    bodyOf(await api.post('/controllers/a/drain', { deadline: 0 }));
    await until(async () => (await api.app.get(AttemptsRepository).ofBuild(build.id))[0].moving || null);
    polls.open();
    expect(await api.ended(build)).toMatchObject({ status: 'failed', attempts: [{ status: 'failed' }] });
  });

  it('is lifted by its operation when the controller that was to stand in fails', async () => {
    const api = await startScheduler();
    await api.addController('a');
    await api.saveJob('app', sleeper());
    await api.running(await api.submit('app', FOR_LONG));
    pollEvery(100);
    const b = await api.addController('b');
    const operation = await beginOperation(api, 'remove', { controllers: ['a'] });
    await api.controllerIs('a', { drained: true });
    await b.crash();
    await operationIs(api, operation, { steps: [{ phase: 'waiting', note: has('the only controller in service') }] });
    expect(await api.read('/controllers/a')).toMatchObject({ drained: false, operation: null });
  });

  it('moves a build more often than a lost one is rerun, under any leader', async () => {
    pollEvery(100);
    const old = await startScheduler();
    const [a] = await addControllers(old, 'a');
    await old.saveJob('app', pipeline('node { sleep 600 }'));
    const build = await old.running(await old.submit('app'));
    const stops = withholdAnswers(a, (url) => url.endsWith('/stop'));
    bodyOf(await old.post('/controllers/a/drain', { deadline: 0 }));
    await stops.reached();
    const api = await startScheduler(old.environment);
    stops.open();
    await old.stop();
    for (let moves = 1; moves <= 3; moves++) {
      bodyOf(await api.post('/controllers/a/drain', { deadline: 0 }));
      await api.reaches(build, { status: 'queued', attempts: Array(moves).fill({ status: 'moved' }) });
      bodyOf(await api.post('/controllers/a/resume'));
      await api.running(build);
    }
    expect(a.executions.map(({ result }) => result)).toEqual(['ABORTED', 'ABORTED', 'ABORTED', null]);
  });
});

describe('a restart', () => {
  it("waits for our builds and the controller's own, and resumes it", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('a');
    await api.saveJob('app', sleeper());
    const build = await api.running(await api.submit('app', FOR_LONG));
    await byHand(jenkins, '/createItem?name=own', pipeline('sleep 600'));
    await byHand(jenkins, '/job/own/build?delay=0sec');
    const posts = postsTo(jenkins);
    expect((await api.post('/operations/restart', { all: true }).expect(409)).body.code).toBe('would_leave_gap');
    const restart = await beginOperation(api, 'restart', ONLY);

    await operationIs(api, restart, { steps: [{ phase: 'draining', note: 'it waits for 1 build' }] });
    const waiting = await api.submit('app', AT_ONCE);
    await api.reaches(waiting, { waiting: { message: has(`operation ${restart.id}`) } });
    expect((await api.post('/controllers/a/resume').expect(409)).body.code).toBe('in_maintenance');
    await api.cancel(build);
    await operationIs(api, restart, { steps: [{ note: 'it waits for 1 execution of its own' }] });
    expect(posts).not.toContain('/safeRestart');
    await byHand(jenkins, '/job/own/1/stop');
    expect(await operationEnded(api, restart)).toMatchObject({ status: 'succeeded', steps: [{ phase: 'done' }] });
    expect(await api.ended(waiting)).toMatchObject({ status: 'succeeded' });
    expect(posts.filter((path) => path === '/safeRestart')).toHaveLength(1);
  });

  it('of most of the fleet at once raises no alert, though each is down for a while', async () => {
    pollEvery(100);
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000' });
    await addControllers(api, 'abc', { restartMs: 2500 });
    await api.addController('d');
    bodyOf(await api.post('/controllers/c/drain', { reason: 'mine' }));
    const restart = await beginOperation(api, 'restart', { controllers: ['a', 'b', 'c'], batch: 3 });
    await api.controllerIs('a', { state: 'down' });
    expect(await operationEnded(api, restart)).toMatchObject({ status: 'succeeded' });
    expect((await api.read('/alerts')).items).toEqual([]);
    expect((await api.read('/controllers')).items.map(({ drained }) => drained)).toEqual([false, false, true, false]);
  });

  it('fails, with an alert, if the controller never comes back', async () => {
    pollEvery(100);
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000', JSCHED_RESTART_TIMEOUT_MS: '1500' });
    await addControllers(api, 'ab', { restartMs: 600_000 });
    const restart = await runOperation(api, 'restart', { all: true });
    expect(restart).toMatchObject({ status: 'failed', reason: has('still restarting') });
    expect(phasesOf(restart)).toEqual(['failed', 'cancelled']);
    await alertIs(api, 'controller.down', { state: 'open' });
    await api.controllerIs('a', { drained: true, operation: null });
  });

  it("fails where Jenkins can't restart itself, and leaves it in service", async () => {
    const api = await startScheduler();
    await api.addController('a', { canRestart: false });
    expect(await runOperation(api, 'restart', ONLY)).toMatchObject({ status: 'failed', reason: has('from outside') });
    await api.controllerIs('a', { drained: false, paused: null });
    expect(await alertsOf(api, 'controller.down')).toEqual([]);
  });
});

describe.each([
  ['quiet-down', '/quietDown', '/cancelQuietDown'],
  ['offline', '/computer/(built-in)/toggleOffline', '/computer/(built-in)/toggleOffline'],
])("someone's %s", (state, on, off) => {
  it('is waited out, even before a poll has seen it', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('a', withOutdatedPlugin());
    await api.saveJob('app', freestyle('true'));
    await api.run('app');
    await byHand(jenkins, on);
    const posts = postsTo(jenkins);
    const install = await beginOperation(api, 'install', { ...ONLY, plugins: [{ name: 'lint' }] });
    const { steps } = await operationIs(api, install, { steps: [{ note: has(state) }] });
    expect(['waiting', 'draining']).toContain(steps[0].phase);
    expect(posts.filter((path) => !/checkUpdatesServer|scriptText/.test(path))).toEqual([]);
    pollEvery(100);
    await api.controllerIs('a', { paused: has(state) });
    const build = await api.reaches(await api.submit('app'), { status: 'queued', waiting: expect.anything() });
    await byHand(jenkins, off);
    expect(await operationEnded(api, install)).toMatchObject({ status: 'succeeded' });
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{}] });
  });
});

describe('a removal', () => {
  it('moves or awaits the builds, keeps their history, and leaves Jenkins running', async () => {
    pollEvery(100);
    const api = await startScheduler();
    const a = await api.addController('a');
    await api.saveJob('test', sleeper());
    await api.saveJob('deploy', sleeper(), { onLoss: 'never' });
    const test = await api.running(await api.submit('test', FOR_LONG));
    const deploy = await api.running(await api.submit('deploy', FOR_LONG));
    await api.addController('b');
    expect((await api.delete('/controllers/a').expect(409)).body.code).toBe('in_use');
    expect((await api.post('/operations/remove', { all: true }).expect(409)).body.code).toBe('would_leave_gap');
    const removal = await beginOperation(api, 'remove', { controllers: ['a'], deadline: 0 });

    await api.reaches(test, { attempts: [{ status: 'moved' }, { controller: 'b' }] });
    await operationIs(api, removal, { steps: [{ phase: 'draining', note: 'it waits for 1 build' }] });
    await api.cancel(deploy);
    expect(await operationEnded(api, removal)).toMatchObject({
      status: 'succeeded',
      steps: [{ controller: 'a', phase: 'done' }],
    });
    await api.get('/controllers/a').expect(404);
    await api.reaches(deploy, { attempts: [{ controller: 'a' }] });
    expect(await readOn(a, '/api/json?tree=quietingDown')).toContain('false');
  });
});
