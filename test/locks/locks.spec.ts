import { Cli } from '../cli/jsched';
import { dumpOf, NEVER, QUICK, restore } from '../restore/helpers';
import { accessTo, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { AT_ONCE, concurrentJob, FOR_LONG, parameters, pipeline, requiredResources } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { holding, inside, letGo, lockIs } from './helpers';

const on = (labels: string) => ({ requires: { labels } });
const waits = (reason: string) => ({ waiting: { reason } });
const sleeperWith = (fields) =>
  concurrentJob('echo "got $R $R0_PORT"; sleep $T', requiredResources(fields, parameters('T', 'ENV')));

async function startFleet(settings = {}) {
  const api = await startScheduler(settings);
  const add = (name: string) => api.addController(name, { executors: 6, capabilities: { labels: [name] } });
  const [one, two] = await Promise.all([add('one'), add('two')]);
  return { api, one, two };
}

describe('a lock', () => {
  it('goes from steps to jobs in order, across controllers and a change of leader, within its tenant', async () => {
    const { api: old, one, two } = await startFleet();
    await old.put('/resources/db', { properties: { PORT: '5432' } }).expect(200);
    await old.saveJob('flow', holding("resource: 'db', reason: 'migrating'"));
    await old.saveJob('plain', sleeperWith({ resourceNames: '${ENV}', resourceNamesVar: 'R' }));
    const first = await old.submit('flow', on('one'));
    await inside(old, first);
    const plain = await old.waitsFor(await old.submit('plain', { parameters: { T: 0, ENV: 'db' } }), 'awaiting_lock');
    const second = await old.reaches(await old.submit('flow', on('two')), waits('awaiting_lock'));
    const third = await old.reaches(await old.submit('flow', on('one')), waits('awaiting_lock'));
    expect((await old.why(second)).waiting.message).toBe(`the lock "db" is held by build ${first.id} of "flow"`);
    expect(await old.run('plain', { parameters: { T: 0, ENV: 'other' } })).toMatchObject({ status: 'succeeded' });
    await lockIs(old, 'db', {
      holder: { buildId: first.id, controller: 'one', reason: 'migrating', fateUnknown: false },
      waiting: [second, third, plain].map(({ id }) => ({ buildId: id })),
    });

    const web = await old.as('web', 'admin');
    await web.saveJob('theirs', pipeline("lock('db') { echo 'theirs' }"));
    expect(await web.run('theirs')).toMatchObject({ status: 'succeeded' });
    await web.post('/locks/db/free', {}).expect(409);

    const api = await startScheduler(old.environment);
    await old.stop();
    await letGo(api, first);
    await inside(api, second);
    await api.cancel(second);
    await letGo(api, third);
    expect(await api.ended(plain)).toMatchObject({ status: 'succeeded', requires: {} });
    expect(await api.log(plain)).toContain('\ngot db 5432\n');
    const holds = [...one.holds, ...two.holds].filter(({ args }) => 'reason' in args).sort((a, b) => a.from - b.from);
    expect(holds.map(({ from }, index) => from >= (holds[index - 1]?.to ?? 0))).toEqual([true, true, true]);
    await lockIs(api, 'db', { holder: null, waiting: [] });
  });

  it('stays with a lost holder until its controller is back or it is freed by hand, and passes a lost waiter', async () => {
    const { api, one } = await startFleet();
    await api.saveJob('flow', holding('params.P'));
    await api.saveJob('plain', sleeperWith({ resourceNames: '$ENV' }));
    const flow = (P: string, at: string) => api.submit('flow', { parameters: { P }, ...on(at) });
    const [holder, livingHolder] = [await flow('a', 'one'), await flow('c', 'two')];
    await Promise.all([inside(api, holder), inside(api, livingHolder)]);
    const plain = await api.running(await api.submit('plain', { parameters: { T: 600, ENV: 'b' }, ...on('one') }));
    const lostWaiter = await api.reaches(await flow('c', 'one'), waits('awaiting_lock'));
    const [forA, forB, forC] = [await flow('a', 'two'), await flow('b', 'two'), await flow('c', 'two')];

    await one.crash();
    for (const build of [holder, plain, lostWaiter]) await api.reaches(build, { attempts: [{ status: 'lost' }] });
    for (const build of [holder, plain, lostWaiter]) await api.cancel(build);
    await letGo(api, livingHolder);
    await inside(api, forC);
    expect((await api.reaches(forA, waits('lock_stuck'))).waiting.message).toContain('jsched locks free a');
    await api.reaches(forB, waits('lock_stuck'));
    await until(async () => (await api.read('/alerts?kind=lock.stuck')).items.length === 2);

    await api.post('/locks/a/free', { buildId: forA.id }).expect(409);
    expect(bodyOf(await api.post('/locks/a/free', {}))).toEqual({
      name: 'a',
      buildId: holder.id,
      job: 'flow',
      controller: 'one',
    });
    await inside(api, forA);
    await lockIs(api, 'b', { holder: { buildId: plain.id, fateUnknown: true } });
    await one.boot();
    await inside(api, forB);
    expect((await api.read('/audit?action=lock.free')).items).toMatchObject([
      { target: 'a', details: { buildId: holder.id } },
    ]);
  });

  it('ends a holder from which it is taken, and is defined by the command line', async () => {
    const { api } = await startFleet();
    const cli = await Cli.of(api);
    await api.saveJob('flow', holding("label: 'phone', quantity: 1"));
    await api.saveJob('plain', sleeperWith({ labelName: 'phone', resourceNumber: 1 }));
    await api.saveJob('hasty', sleeperWith({ labelName: 'phone', lockTimeout: 1, lockTimeoutUnit: 'MILLISECONDS' }));
    expect(await api.log(await api.run('flow'))).toContain('The resource label does not exist: phone.');
    const plain = await api.waitsFor(await api.submit('plain', FOR_LONG), 'no_resource');
    await cli.write({ 'r.yaml': 'resources:\n  - { name: p1, labels: [phone], properties: { PORT: 1 } }' });
    await cli.text('apply -f r.yaml');
    await api.running(plain);
    await cli.text('resources save p2 --label phone --reserved-by Ana');
    const flow = await api.reaches(await api.submit('flow'), waits('awaiting_lock'));
    await cli.text('resources save p2 --reserved-by', '');
    await inside(api, flow);
    expect(await api.run('hasty', AT_ONCE)).toMatchObject({
      status: 'aborted',
      reason: expect.stringContaining('lockTimeout'),
    });
    expect(await cli.text('locks list')).toMatch(/p1 +phone +held .*plain #1[^]*p2 +phone +held .*flow #2/);

    expect((await api.post('/locks/p2/free', {}).expect(409)).text).toContain('both may use the resource');
    expect((await cli.run(`locks free p1 --build ${plain.id} --force`)).stderr).toContain('beside the next holder');
    await api.post('/locks/p2/free', { force: true }).expect(200);
    expect(await api.ended(plain)).toMatchObject({
      status: 'aborted',
      reason: expect.stringContaining('freed by hand'),
    });
    expect(await api.ended(flow)).toMatchObject({ status: 'failed' });
    expect(await api.log(flow)).toContain('its lock "p2" was freed by hand');
  });

  it('passes a waiter that is no longer heard, which has its turn again when it is', async () => {
    const { api, one } = await startFleet({ JSCHED_DOWN_AFTER_MS: '1000' });
    const loadHook = async (loadHook: boolean) =>
      bodyOf(await api.put('/controllers/one', { ...accessTo(one), capabilities: { labels: ['one'] }, loadHook }));
    await api.saveJob('flow', holding());
    const first = await api.submit('flow', on('two'));
    await inside(api, first);
    const unheard = await api.reaches(await api.submit('flow', on('one')), waits('awaiting_lock'));
    const next = await api.reaches(await api.submit('flow', on('two')), waits('awaiting_lock'));
    const last = await api.reaches(await api.submit('flow', on('two')), waits('awaiting_lock'));
    await loadHook(false);
    await lockIs(api, 'db', { waiting: [{ buildId: next.id }, { buildId: last.id }] });
    await letGo(api, first);
    await inside(api, next);
    await loadHook(true);
    await lockIs(api, 'db', { waiting: [{ buildId: unheard.id }, { buildId: last.id }] });
    await letGo(api, next);
    await letGo(api, unheard);
    expect(await api.ended(unheard)).toMatchObject({ status: 'succeeded' });
  });

  it('is found with its true holder after a restore, even one that the database has forgotten', async () => {
    const { api: old, one } = await startFleet(QUICK);
    await old.saveJob('flow', holding(), NEVER);
    await old.saveJob('named', holding('params.P'), NEVER);
    await old.saveJob('plain', sleeperWith({ resourceNames: '$ENV' }));
    const first = await old.submit('flow', on('one'));
    await inside(old, first);
    const second = await old.reaches(await old.submit('flow', on('two')), waits('awaiting_lock'));
    const third = await old.reaches(await old.submit('flow', on('one')), waits('awaiting_lock'));
    const dump = await dumpOf(old.environment.DATABASE_URL);
    await letGo(old, first);
    await inside(old, second);
    await inside(old, await old.submit('named', { parameters: { P: 'a' }, ...on('one') }));
    await old.running(await old.submit('plain', { parameters: { T: 600, ENV: 'b' }, ...on('one') }));

    const api = await restore(old, dump);
    const plain = (ENV: string) => api.submit('plain', { parameters: { T: 0, ENV }, ...on('two') });
    const [forA, forB, forC] = [await plain('a'), await plain('b'), await plain('c')];
    expect(await api.ended(forC)).toMatchObject({ status: 'succeeded' });
    await api.waitsFor(forA, 'awaiting_lock');
    expect((await api.why(forB)).waiting.message).toContain('the lock "b" is reserved by "plain" #1 on "one"');
    expect(await readOn(one, '/job/named/1/consoleText')).not.toContain('Finished');
    for (const job of ['named', 'plain']) await byHand(one, `/job/${job}/1/stop`);
    for (const build of [forA, forB]) expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    await lockIs(api, 'db', { holder: { buildId: second.id }, waiting: [{ buildId: third.id }] });
    for (const build of [second, third]) await letGo(api, build);
    for (const build of [first, second, third]) expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
  });
});
