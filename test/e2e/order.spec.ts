import { letGo, lockIs } from '../locks/helpers';
import { bodyOf } from '../support/api';
import { AT_ONCE, concurrentJob, FOR_LONG, freestyle, parameters, pipeline } from '../support/job-xml';
import { beside, BLOCK_UPSTREAM, noConcurrency, thenBuild, throttle } from '../support/order-xml';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';

const on = (labels: string, rest: object = FOR_LONG) => ({ ...rest, requires: { labels } });
const superseded = (by: string) => ({ status: 'aborted', reason: expect.stringContaining(`Superseded by ${by}`) });

async function fleetOfTwo(options: object = {}) {
  const api = await startScheduler();
  const add = (name: string) => api.addController(name, { executors: 4, capabilities: { labels: [name] }, ...options });
  const [a, b] = await Promise.all(['a', 'b'].map(add));
  return { api, a, b };
}

const printed = (api, build, text: string) => until(async () => (await api.log(build)).includes(text));

describe('milestones', () => {
  const JOB = pipeline('milestone 1; echo "passed 1"; sleep params.T; milestone 2; echo "passed 2"', parameters('T'));

  it('let a newer build supersede older ones elsewhere, running or waiting, also under a new leader', async () => {
    const { api: old } = await fleetOfTwo();
    await old.saveJob('app', JOB);
    const running = await old.submit('app', on('a'));
    await printed(old, running, 'passed 1');
    const waiting = await old.submit('app', on('nowhere'));
    const api = await startScheduler(old.environment);
    await old.stop();
    expect(await api.run('app', on('b', AT_ONCE))).toMatchObject({ status: 'succeeded' });
    expect([await api.ended(running), await api.ended(waiting)]).toMatchObject([
      superseded('app#3'),
      superseded('app#3'),
    ]);
    expect(await api.log(running)).toMatch(/Superseded by app#3[^]*Finished: NOT_BUILT/);
    const database = await connectTo(api.environment.DATABASE_URL);
    const owed = 'SELECT buildId FROM supersessions UNION SELECT buildId FROM milestones WHERE NOT settled';
    await until(async () => ((await database.query(owed))[0] as unknown[]).length === 0);
  });

  it('give a superseded build no lock, however late it hears that it is', async () => {
    const { api, a } = await fleetOfTwo();
    await api.saveJob('app', pipeline("input 'Start'; lock('prod') { input 'Deploy'; milestone 1 }"));
    const [older, newer] = [await api.submit('app', on('a', {})), await api.submit('app', on('b', {}))];
    await letGo(api, newer);
    await lockIs(api, 'prod', { holder: { buildId: newer.id } });
    await letGo(api, older);
    await lockIs(api, 'prod', { waiting: [{ buildId: older.id }] });
    let refusals = 0;
    a.onRequest = ({ path }) => (a.faults.status = path.includes('supersede') && ++refusals ? 503 : undefined);
    await letGo(api, newer);
    await lockIs(api, 'prod', { holder: { buildId: older.id } });
    const before = refusals;
    await until(() => refusals > before);
    [a.onRequest, a.faults.status] = [undefined, undefined];
    expect(await api.ended(older)).toMatchObject(superseded('app#2'));
    expect(await api.log(older)).not.toContain('Lock acquired');
  });

  it("keep a rerun from passing what a newer build has, and don't hold that one up", async () => {
    const { api, a } = await fleetOfTwo();
    await api.saveJob('app', JOB);
    const builds = [];
    for (const name of ['a', 'b']) {
      builds.push(await api.submit('app', on(name)));
      await printed(api, builds.at(-1), 'passed 1');
    }
    await a.crash();
    await a.boot();
    expect(await api.ended(builds[0])).toMatchObject({ ...superseded('app#2'), attempts: [{ status: 'lost' }, {}] });
    expect(await api.log(builds[0])).toMatch(/Trying to pass milestone 1\s+Superseded by app#2/);
    expect(await api.read(`/builds/${builds[1].id}`)).toMatchObject({ status: 'running' });
  });
});

describe('abortPrevious', () => {
  it('frees the only slot for the newest build, by a plain stop if the job does without the hook', async () => {
    const api = await startScheduler();
    await api.addController('one', { executors: 1, failingHookParts: { supersede: 'broken' } });
    await api.saveJob('app', pipeline('sleep params.T', beside(parameters('T'), noConcurrency(true))), {
      uses: { ignore: ['hook'] },
    });
    const first = await api.running(await api.submit('app', FOR_LONG));
    const second = await api.submit('app', FOR_LONG);
    expect(await api.run('app', AT_ONCE)).toMatchObject({ status: 'succeeded' });
    expect([await api.ended(first), await api.ended(second)]).toMatchObject([superseded('#'), superseded('#3')]);
  });

  it('is learned from a script that is still running', async () => {
    const { api } = await fleetOfTwo();
    const script = `pipeline { agent any
      options { disableConcurrentBuilds(abortPrevious: params.T != '') }
      stages { stage('s') { steps { sleep params.T } } } }`;
    await api.saveJob('app', pipeline(script, parameters('T')));
    const first = await api.running(await api.submit('app', on('a')));
    expect(await api.run('app', on('b', AT_ONCE))).toMatchObject({ status: 'succeeded' });
    expect(await api.ended(first)).toMatchObject(superseded('#2'));
    expect(await api.log(first)).toContain('Finished: NOT_BUILT');
  });
});

describe('placement', () => {
  const throttledJob = (fields) => concurrentJob('sleep $T', beside(parameters('T', 'ENV'), throttle(fields)));

  it("waits for a category's limits, which are its tenant's own, and then keeps to them", async () => {
    const { api } = await fleetOfTwo();
    const other = await api.as('web', 'admin');
    await other.put('/throttles/db', {}).expect(200);
    for (const name of ['one', 'two']) await api.saveJob(name, throttledJob({ categories: ['db'] }));
    const first = await api.waitsFor(await api.submit('one', on('a')), 'unknown_throttle');
    const { etag } = bodyOf(await api.put('/throttles/db', { maxTotal: 1 }));
    await api.running(first);
    const second = await api.waitsFor(await api.submit('two', on('b', AT_ONCE)), 'throttled');
    expect((await api.why(second)).waiting.message).toBe(
      'the throttle category "db" is at its limit of 1 running build',
    );
    await api.put('/throttles/db', { maxTotal: -1 }).expect(400);
    await api.put('/throttles/db', { maxTotal: 2 }).set('If-Match', etag).expect(200);
    await api.put('/throttles/db', { maxTotal: 3 }).set('If-Match', etag).expect(412);
    expect(await api.ended(second)).toMatchObject({ status: 'succeeded' });
    await other.delete('/throttles/db').expect(204);
    await other.get('/throttles/db').expect(404);
    expect((await api.read('/throttles')).items).toMatchObject([{ name: 'db', maxTotal: 2, maxPerNode: 0 }]);
  });

  it('runs one build at a time of those with the same parameters', async () => {
    const { api } = await fleetOfTwo();
    await api.saveJob('app', throttledJob({ limitOneJobWithMatchingParams: true, paramsToUseForLimit: 'ENV' }));
    await api.running(await api.submit('app', { parameters: { T: 600, ENV: 'prod' } }));
    const same = await api.submit('app', { parameters: { T: 0, ENV: 'prod' } });
    expect(await api.run('app', { parameters: { T: 0, ENV: 'Prod' } })).toMatchObject({ status: 'succeeded' });
    expect((await api.waitsFor(same, 'group_full')).waiting.message).toContain('ENV=prod');
  });

  it('holds a build back through a whole chain of upstream builds, also between two of them', async () => {
    const { api, a, b } = await fleetOfTwo();
    await api.saveJob('last', freestyle('true', BLOCK_UPSTREAM));
    await api.saveJob('middle', freestyle('exit 1', thenBuild('last')));
    await api.saveJob('first', freestyle('sleep $T', parameters('T') + thenBuild('middle')));
    await api.post('/jobs/first/pause').expect(204);
    await api.submit('first', AT_ONCE);
    const last = await api.waitsFor(await api.submit('last'), 'related_job');
    expect((await api.why(last)).waiting.message).toBe(
      'it is blocked by its upstream job first, which has a build waiting',
    );
    await api.post('/jobs/middle/pause').expect(204);
    await api.post('/jobs/first/resume').expect(204);
    await api.reaches(last, { waiting: { message: expect.stringContaining('upstream job middle') } });
    await api.post('/jobs/middle/resume').expect(204);
    await api.ended(last);
    const started = [...a.executions, ...b.executions].sort((x, y) => x.startedAt - y.startedAt);
    expect(started.map(({ job }) => job)).toEqual(['first', 'middle', 'last']);
  });
});
