import { byHand } from '../support/by-hand';
import { CONCURRENT, freestyle, parameters, pipeline } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

/** Each execution of the job sleeps on `first`, and ends at once on a controller added by `addQuick`. */
async function runningOnFirst(xml = freestyle('sleep 600'), policy = {}, settings = {}) {
  const [api, receiver] = await Promise.all([startScheduler(settings), startReceiver()]);
  const first = await api.addController('first');
  await api.saveJob('job', xml, policy);
  const build = await api.running(await api.submit('job', { callbackUrl: receiver.url }));
  const addQuick = () => api.addController('quick', { speed: 100_000 });
  return { api, receiver, first, build, addQuick };
}

const QUICK_VERDICT = { JSCHED_DOWN_AFTER_MS: '2000' };

describe('a controller that dies', () => {
  it('has its builds rerun elsewhere, with one log and events in order', async () => {
    const { api, receiver, first, build, addQuick } = await runningOnFirst(freestyle('echo begun; sleep 600'));
    await until(async () => (await api.log(build)).includes('\nbegun\n'));
    await addQuick();
    await first.crash();
    expect(await api.ended(build)).toMatchObject({
      status: 'succeeded',
      attempts: [
        { controller: 'first', status: 'lost', reason: 'first went down (connection refused)' },
        { controller: 'quick' },
      ],
    });
    expect(await api.read('/controllers/first')).toMatchObject({ state: 'down', downSince: expect.any(String) });
    expect(await api.log(build)).toMatch(/\nbegun\n[^]*Attempt 2, on quick\n[^]*\nbegun\n/);
    await until(() => receiver.messages.length === 4);
    expect(receiver.typesOf(build.id)).toEqual(['build.started', 'build.requeued', 'build.started', 'build.succeeded']);
  });

  it.each([
    ['freestyle', 'crash', freestyle('sleep 600')],
    ['freestyle', 'shutDown', freestyle('sleep 600')],
    ['Pipeline', 'crash', pipeline("node { sh 'sleep 600' }")],
    ['Pipeline', 'shutDown', pipeline("node { sh 'sleep 600' }")],
  ])('loses a %s build to a %s and a quick restart', async (_, stop, xml) => {
    const { api, first, build } = await runningOnFirst(xml);
    await first[stop]();
    await first.boot({ loadingMs: 200 });
    await api.reaches(build, {
      status: 'running',
      attempts: [{ status: 'lost', reason: expect.stringContaining('restarted') }, { status: 'running' }],
    });
    expect(first.executions).toHaveLength(2);
  });

  it('keeps a never Pipeline that resumes', async () => {
    const { api, first, build } = await runningOnFirst(pipeline("input 'Go on?'"), { onLoss: 'never' });
    await first.crash();
    await api.controllerIs('first', { state: 'down' });
    await api.reaches(build, { status: 'running', waiting: { reason: 'fate_unknown' } });
    await first.boot();
    await api.controllerIs('first', { state: 'up' });
    const [input] = (await api.read(`/builds/${build.id}/inputs`)).items;
    await api.post(`/builds/${build.id}/inputs/${input.id}/proceed`).expect(204);
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded', attempts: [{ status: 'succeeded' }] });
  });

  it("holds a never build's job until lossTimeout, and never sends it again", async () => {
    const { api, first, build, addQuick } = await runningOnFirst(undefined, { onLoss: 'never', lossTimeout: 3 });
    const quick = await addQuick();
    const next = await api.submit('job');
    await first.crash();
    await api.controllerIs('first', { state: 'down' });
    await api.reaches(next, { waiting: { reason: 'job_running' } });
    const lost = await api.ended(build);
    expect(lost).toMatchObject({ status: 'lost', reason: expect.stringContaining('lossTimeout') });
    expect((await api.ended(next)).startedAt >= lost.finishedAt).toBe(true);
    expect(quick.executions.map(({ number }) => number)).toEqual([2]);
  });

  it.each([
    ['succeeded', ['succeeded']],
    ['lost', ['lost']],
    ['queued', ['lost', 'succeeded']],
  ])('lets a person settle a never build as %s, once it is in doubt', async (as, statuses) => {
    const { api, first, build, addQuick } = await runningOnFirst(undefined, { onLoss: 'never' });
    await addQuick();
    expect((await api.post(`/builds/${build.id}/settle`, { as }).expect(409)).body.code).toBe('not_in_doubt');
    await first.crash();
    await api.controllerIs('first', { state: 'suspect' });
    await api.post(`/builds/${build.id}/settle`, { as, reason: 'I looked' }).expect(200);
    const { status, attempts } = await api.ended(build);
    expect([status, ...attempts.map((attempt) => attempt.status)]).toEqual([statuses.at(-1), ...statuses]);
    expect(attempts[0].reason).toBe('settled by JSCHED_ADMIN_TOKEN: I looked');
  });

  it('stops a build that kills its controllers after three attempts', async () => {
    const { api, first, build } = await runningOnFirst();
    for (const attempt of [1, 2, 3]) {
      await until(() => first.executions.length === attempt);
      await first.crash();
      await first.boot();
    }
    expect(await api.ended(build)).toMatchObject({ status: 'lost', reason: expect.stringContaining('3 times') });
    expect(first.executions).toHaveLength(3);
  });

  it("doesn't take a reused number for ours after a restore", async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    await api.saveJob('job', freestyle('sleep $T', CONCURRENT + parameters('T')));
    await api.run('job', { parameters: { T: 0 } });
    const backup = jenkins.backup();
    const build = await api.running(await api.submit('job', { parameters: { T: 600 } }));
    await api.stop();
    await jenkins.crash();
    jenkins.restore(backup);
    await jenkins.boot();
    await byHand(jenkins, '/job/job/buildWithParameters?delay=0sec&T=0');
    await until(() => jenkins.executions[2]?.result);
    expect(jenkins.executions[2].number).toBe(build.attempts[0].execution.number);
    const next = await startScheduler(api.environment);
    await next.reaches(build, { status: 'running', attempts: [{ status: 'lost' }, { execution: { number: 2 } }] });
    expect(jenkins.executions).toHaveLength(4);
  });

  it('is down while a supervisor starts it again', async () => {
    const { api, first, build, addQuick } = await runningOnFirst(undefined, {}, { JSCHED_DOWN_AFTER_MS: '300000' });
    await addQuick();
    await first.crash();
    await api.controllerIs('first', { state: 'suspect' });
    await first.boot({ loadingMs: 300_000 });
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('is kept out when it restarts again and again, however quickly', async () => {
    const { api, first } = await runningOnFirst();
    for (let crashes = 1; crashes <= 3; crashes++) {
      await until(() => first.executions.length === crashes);
      await first.crash();
      await first.boot();
    }
    const { keptOut } = await api.controllerIs('first', { keptOut: expect.anything() });
    expect(keptOut.reason).toContain('went down 3 times');
  });

  it('has an item that it replays from queue.xml aborted', async () => {
    const api = await startScheduler();
    await api.put('/fleet', { loadHook: false }).expect(200);
    const jenkins = await api.addController('one', { executors: 1 });
    await byHand(jenkins, '/createItem?name=theirs', freestyle('sleep 600'));
    await api.saveJob('job', freestyle('sleep 600'), { onLoss: 'never' });
    jenkins.onRequest = ({ path }) => {
      const ours = path === '/job/job/buildWithParameters';
      jenkins.faults = { delayMs: ours ? 1500 : 0 };
      if (ours) void byHand(jenkins, '/job/theirs/build?delay=0sec');
    };
    const build = await api.submit('job');
    await until(() => jenkins.triggers.length === 2);
    jenkins.saveQueue();
    await byHand(jenkins, '/job/theirs/1/stop');
    await api.running(build);
    await jenkins.crash();
    await jenkins.boot();
    expect(await api.ended(build)).toMatchObject({ status: 'lost' });
    await until(() => jenkins.executions[2]?.result === 'ABORTED');
  });
});

describe('a controller that falls silent', () => {
  it('has its old execution stopped when it is back, which changes nothing', async () => {
    const { api, receiver, first, build, addQuick } = await runningOnFirst(undefined, {}, QUICK_VERDICT);
    await addQuick();
    first.faults = { silent: true };
    const ended = await api.ended(build);
    first.faults = {};
    await until(() => first.executions[0].result === 'ABORTED');
    await api.controllerIs('first', { state: 'up' });
    expect(await api.read(`/builds/${build.id}`)).toEqual(ended);
    await until(() => receiver.messages.length === 4);
    expect(receiver.typesOf(build.id)).toEqual(['build.started', 'build.requeued', 'build.started', 'build.succeeded']);
  });

  it.each([{ silent: true }, { status: 500 }])('gets no work and loses none in a short spell of %j', async (faults) => {
    const { api, first, build } = await runningOnFirst(freestyle('sleep 600', CONCURRENT));
    first.faults = faults;
    await api.controllerIs('first', { state: 'suspect' });
    const next = await api.reaches(await api.submit('job'), { waiting: { reason: 'controller_down' } });
    first.faults = {};
    await api.running(next);
    expect((await api.read(`/builds/${build.id}`)).attempts).toMatchObject([{ status: 'running' }]);
  });

  it('is not given up on while most of the fleet is silent too', async () => {
    const { api, first, build } = await runningOnFirst(undefined, {}, QUICK_VERDICT);
    const silent = [first, await api.addController('b'), await api.addController('c')];
    const witness = await api.addController('witness');
    for (const jenkins of silent) jenkins.faults = { silent: true };
    for (const name of ['first', 'b', 'c']) await api.controllerIs(name, { state: 'down' });
    await api.saveJob('other', freestyle('sleep 1'));
    await api.run('other');
    for (const jenkins of silent) jenkins.faults = {};
    await api.controllerIs('first', { state: 'up' });
    expect((await api.read(`/builds/${build.id}`)).attempts).toMatchObject([{ status: 'running' }]);
    expect(witness.executions.map(({ job }) => job)).toEqual(['other']);
  });

  it('is given up on among silent ones only when it has refused connections for 3 s', async () => {
    const { api, first, build, addQuick } = await runningOnFirst(undefined, {}, QUICK_VERDICT);
    const others = await Promise.all(['b', 'c', 'd'].map((name) => api.addController(name)));
    await addQuick();
    for (const jenkins of [first, ...others]) jenkins.faults = { silent: true };
    for (const name of ['first', 'b', 'c', 'd']) await api.controllerIs(name, { state: 'down' });
    const crashedAt = Date.now();
    await first.crash();
    const { attempts } = await api.ended(build);
    expect(attempts).toMatchObject([{ reason: 'first went down (connection refused)' }, { controller: 'quick' }]);
    // The scheduler reads the database's clock with some error.
    expect(Date.parse(attempts[0].finishedAt) - crashedAt).toBeGreaterThan(2500);
  });

  it('is kept out when it flaps, until an operator lets it in', async () => {
    const { api, first } = await runningOnFirst(undefined, { onLoss: 'never' }, { JSCHED_DOWN_AFTER_MS: '1000' });
    for (let flap = 0; flap < 3; flap++) {
      first.faults = { status: 502 };
      await api.controllerIs('first', { state: 'down' });
      first.faults = {};
      await api.controllerIs('first', { state: 'up' });
    }
    await api.saveJob('other', freestyle('true'));
    const build = await api.reaches(await api.submit('other'), {
      waiting: { reason: 'kept_out', message: expect.stringContaining('went down 3 times') },
    });
    await api.post('/controllers/first/resume').expect(200);
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });
});

describe("a controller that answers polls but can't start builds", () => {
  it('is kept out, and even never builds go elsewhere', async () => {
    const api = await startScheduler();
    const broken = await api.addController('broken', { executors: 8 });
    for (const job of ['a', 'b', 'c']) {
      await api.saveJob(job, freestyle('true'), { onLoss: 'never' });
      await api.run(job);
    }
    broken.faults = { trigger: 'refuse' };
    const builds = [];
    for (const job of ['a', 'b', 'c']) {
      builds.push(
        await api.reaches(await api.submit(job), { status: 'queued', reason: expect.stringContaining('HTTP 500') }),
      );
    }
    await api.controllerIs('broken', {
      state: 'up',
      keptOut: { reason: expect.stringContaining("can't start builds") },
    });
    const sound = await api.addController('sound');
    for (const build of builds) expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(sound.executions).toHaveLength(3);
  });

  it('ends a build as error when nothing else fits', async () => {
    const api = await startScheduler({ JSCHED_KEEP_OUT_MS: '100' });
    const broken = await api.addController('broken');
    broken.faults = { trigger: 'refuse' };
    await api.saveJob('job', freestyle('true'));
    const build = await api.run('job');
    expect(build).toMatchObject({ status: 'error', reason: expect.stringContaining('HTTP 500') });
    expect([build.attempts.length, broken.executions.length]).toEqual([6, 0]);
  });
});
