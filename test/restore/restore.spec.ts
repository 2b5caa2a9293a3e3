import { BuildLifecycle } from '../../src/builds/lifecycle/build-lifecycle';
import { CloneEvidence } from '../../src/operations/restore/clone-evidence';
import { Database } from '../../src/platform/database/database';
import { Leadership } from '../../src/platform/leadership/leadership';
import { RedisConnection } from '../../src/platform/redis/redis-connection';
import { Api, bodyOf } from '../support/api';
import { byHand } from '../support/by-hand';
import { CONCURRENT, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import { advanceClockTo, buildsOf, starts, timer, triggers } from '../triggers/helpers';
import { alerted, dumpOf, heldIds, NEVER, numbersRun, QUICK, restore } from './helpers';

const job = (extra = '') => freestyle('true', CONCURRENT + extra);

describe('after a dump is loaded', () => {
  it('no never build that it shows as queued or starting runs unasked, and nothing is given out twice', async () => {
    const [old, receiver] = await Promise.all([startScheduler(QUICK), startReceiver()]);
    const jenkins = await old.addController('one', { executors: 4 });
    await old.put('/webhooks/all', { url: receiver.url }).expect(200);
    await old.saveJob('deploy', job(), NEVER);
    await old.saveJob('test', job());
    const before = await old.run('deploy');
    await old.app.get(Leadership).resign();
    const [starting, queued, unwanted] = [
      await old.submit('deploy'),
      await old.submit('deploy'),
      await old.submit('deploy'),
    ];
    const rerun = await old.submit('test');
    const seat = { controllerId: 1, controller: 'one', controllerUrl: jenkins.url, job: 'deploy', slots: 1 };
    await old.app
      .get(Database)
      .transaction((tx) => old.app.get(BuildLifecycle).openAttempts(tx, { buildId: starting.id, ...seat }));
    const dump = await dumpOf(old.environment.DATABASE_URL);

    const since = await startScheduler(old.environment);
    await old.stop();
    for (const build of [starting, queued, unwanted, rerun]) await since.ended(build);
    const forgotten = await since.run('deploy');
    const forgottenJob = await since.saveJob('forgotten', job());
    await until(() => receiver.typesOf(forgotten.id).includes('build.succeeded'));
    const { prefix } = since.app.get(RedisConnection);
    await since.stop();
    await jenkins.restart();

    const api = await restore(since, dump);
    const staleKeys = () => api.app.get(RedisConnection).client.keys(`${prefix}:g:2:*`);
    expect(await api.ended(rerun)).toMatchObject({ status: 'succeeded' });
    const fresh = await api.run('deploy');
    expect(fresh.id).toBeGreaterThan(forgotten.id);
    expect(fresh.number).toBeGreaterThan(forgotten.number);
    expect((await api.saveJob('another', job())).id).toBeGreaterThan(forgottenJob.id);
    await api.get(`/builds/${forgotten.id}`).expect(404);
    expect(await staleKeys()).toEqual([]);
    expect(await api.log(before)).toContain('Finished: SUCCESS');
    expect((await api.waitsFor(starting, 'held')).attempts).toMatchObject([{ status: 'withdrawn' }]);
    bodyOf(await api.post(`/builds/${queued.id}/priority`, { priority: 9 }));
    expect(await api.why(queued)).toMatchObject({ waiting: { reason: 'held' }, estimate: { startsAt: null } });
    expect(await heldIds(api)).toEqual([starting.id, queued.id, unwanted.id]);
    expect(numbersRun(jenkins, 'deploy').sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, fresh.number]);
    await alerted(api, 'database.restored', { state: 'closed' });
    await alerted(api, 'builds.held', { state: 'open', title: '3 builds are held after a restore' });

    expect(bodyOf(await api.post('/queue/held/release', { ids: [queued.id] }))).toEqual({ decided: 1, remaining: 0 });
    expect(await api.ended(queued)).toMatchObject({ status: 'succeeded', priority: 9 });
    await api.cancel(starting);
    expect(bodyOf(await api.post('/queue/held/cancel', { job: 'Deploy' }))).toEqual({ decided: 1, remaining: 0 });
    expect(await api.ended(unwanted)).toMatchObject({ status: 'aborted', reason: expect.stringContaining('restore') });
    expect(numbersRun(jenkins, 'deploy').slice(6)).toEqual([queued.number]);
    await alerted(api, 'builds.held', { state: 'closed' });
    await until(() => receiver.typesOf(unwanted.id).includes('build.aborted'));
    const messages = new Set(receiver.messages.map(({ headers, text }) => [headers['webhook-id'], text].join()));
    expect(new Set(receiver.messages.map(({ headers }) => headers['webhook-id'])).size).toBe(messages.size);

    const again = await restore(api, dump);
    expect((await again.submit('test')).id).toBeGreaterThan(fresh.id);
    expect(await heldIds(again)).toHaveLength(3);
  });

  it('a never build that it shows as running is followed or lost, and an execution that it lacks is left to run', async () => {
    const old = await startScheduler(QUICK);
    const [kept, wiped] = [
      await old.addController('kept'),
      await old.addController('wiped', { capabilities: { labels: ['w'] } }),
    ];
    await old.saveJob('deploy', sleeper(), NEVER);
    const empty = wiped.backup();
    const vanishing = await old.running(await old.submit('deploy', { ...FOR_LONG, requires: { labels: 'w' } }));
    const onKept = { ...FOR_LONG, requires: { labels: '!w' } };
    const going = await old.running(await old.submit('deploy', onKept));
    const dump = await dumpOf(old.environment.DATABASE_URL);
    await old.running(await old.submit('deploy', onKept));
    await old.stop();
    await wiped.crash();
    wiped.restore(empty);
    await wiped.boot();

    const api = await restore(old, dump);
    expect(await api.ended(vanishing)).toMatchObject({ status: 'lost' });
    await alerted(api, 'executions.unknown', { state: 'open', title: expect.stringContaining('kept') });
    await byHand(kept, '/job/deploy/2/stop');
    expect(await api.ended(going)).toMatchObject({ status: 'aborted', attempts: [{ execution: { number: 2 } }] });
    expect(kept.executions.map(({ result }) => result)).toEqual(['ABORTED', null]);
    expect([kept.triggers.length, wiped.triggers.length]).toEqual([2, 1]);
  });

  it('a never job is held when a tick or an upstream build starts it again, however long the chain', async () => {
    const old = await startScheduler(QUICK);
    const jenkins = await old.addController('one', { executors: 4 });
    await old.saveJob('deploy', job(), NEVER);
    await old.saveJob('package', job(starts('deploy')));
    await old.saveJob('compile', job(starts('package')));
    await old.saveJob('announce', job(), NEVER);
    await old.saveJob('nightly', job(triggers(timer('* * * * *')) + starts('announce')), NEVER);
    // Without a sign of life on the controller, the restored installation could not tell that the old one is gone.
    await until(async () => (await old.app.get(CloneEvidence).gather())[0]?.sign);
    await old.app.get(Leadership).resign();
    await old.submit('compile');
    const database = await connectTo(old.environment.DATABASE_URL);
    await database.query('UPDATE job_timers SET since = since - INTERVAL 1 HOUR');
    await database.query('UPDATE jobs SET triggersSince = triggersSince - INTERVAL 1 HOUR');
    await database.query('UPDATE timer_progress SET doneUntil = UTC_TIMESTAMP() - INTERVAL 10 MINUTE');
    // One tick, two minutes ago, so that the wall clock brings no other.
    const tick = new Date(Date.now() - 120_000);
    const spec = `${tick.getUTCMinutes()} * * * *`;
    await database.query('UPDATE job_timers SET specs = ?', [JSON.stringify([spec])]);

    const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
    const heldOf = (name: string) => until(async () => api.waitsFor((await buildsOf(api, name))[0], 'held'));
    const [deploy, nightly] = [await heldOf('deploy'), await heldOf('nightly')];
    expect([deploy.cause.type, nightly.cause.type]).toEqual(['upstream', 'timer']);
    expect(jenkins.executions.map((it) => it.job)).toEqual(['compile', 'package']);

    await api.run('compile');
    await until(() => numbersRun(jenkins, 'deploy').length === 1);
    bodyOf(await api.post('/queue/held/release', { ids: [nightly.id] }));
    await until(() => numbersRun(jenkins, 'announce').length === 1);
    expect(await heldIds(api)).toEqual([deploy.id]);
  });

  it("a tick after the restore runs, though the timer's last build is held", async () => {
    const old = await startScheduler(QUICK);
    await old.saveJob('nightly', job(triggers(timer('0 3 4 3 *'))), NEVER);
    await advanceClockTo(old, '2031-03-04T03:00:00.000Z');
    const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
    const [first] = await buildsOf(api, 'nightly');
    await advanceClockTo(api, '2032-03-04T03:00:00.000Z');
    expect([(await buildsOf(api, 'nightly')).length, await heldIds(api)]).toEqual([2, [first.id]]);
  });

  it("numbers skip more than a busy job can have used, by the backup's age", async () => {
    const old = await startScheduler(QUICK);
    for (const name of ['busy', 'quiet']) await old.saveJob(name, job());
    await Promise.all(Array.from({ length: 50 }, () => old.submit('busy')));
    await old.stop();
    const database = await connectTo(old.environment.DATABASE_URL);
    await database.query('UPDATE leader_lease SET renewedAt = UTC_TIMESTAMP(3) - INTERVAL 2 DAY');
    await database.query('UPDATE builds SET createdAt = createdAt - INTERVAL 49 HOUR');
    await database.query('UPDATE jobs SET createdAt = createdAt - INTERVAL 54 HOUR');
    const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
    // 50 builds in the job's 6 hours are 200 a day.
    const [busy, quiet] = [await api.submit('busy'), await api.submit('quiet')];
    expect([busy.number, quiet.number].map((number) => Math.round(number / 10) * 10)).toEqual([
      51 + 100 + 1200 - 1,
      300,
    ]);
    expect(busy.id).toBeGreaterThan(2 * 86_400 * 1000);
  });
});

describe('held builds', () => {
  it('are decided on by admins, each in their tenant, and a false alarm is cleared at once', async () => {
    const old = await startScheduler(QUICK);
    const [webAdmin, webSubmitter] = [await old.as('web', 'admin'), await old.as('web', 'submitter')];
    await webAdmin.saveJob('site', job(), NEVER);
    await old.saveJob('deploy', job(), NEVER);
    await old.saveJob('compile', job(starts('deploy')));
    const [own, site, later] = [
      await old.submit('deploy'),
      await webAdmin.submit('site'),
      await webAdmin.submit('site'),
    ];
    await old.submit('compile');
    const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
    const [admin, submitter] = [webAdmin, webSubmitter].map(({ token }) => new Api(api.url, token));

    expect([await heldIds(api), await heldIds(submitter)]).toEqual([
      [own.id, site.id, later.id],
      [site.id, later.id],
    ]);
    const page = await api.read('/queue/held?limit=1&job=site');
    expect((await api.read(`/queue/held?cursor=${page.nextCursor}`)).items).toMatchObject([{ id: later.id }]);
    const refusal = async (caller: Api, body: object) => (await caller.post('/queue/held/release', body)).body.code;
    expect([
      await refusal(submitter, { all: true }),
      await refusal(admin, { ids: [site.id, own.id] }),
      await refusal(admin, { job: 'deploy' }),
      await refusal(admin, { all: true, falseAlarm: true }),
      await refusal(api, { job: 'site', falseAlarm: true }),
      await refusal(api, { job: 'site', all: true }),
      await refusal(api, {}),
    ]).toEqual(['forbidden', 'not_held', 'not_found', 'forbidden', 'invalid', 'invalid', 'invalid']);
    expect(bodyOf(await admin.post('/queue/held/cancel', { all: true })).decided).toBe(2);
    expect(await heldIds(api)).toEqual([own.id]);

    expect(bodyOf(await api.post('/queue/held/release', { all: true, falseAlarm: true })).decided).toBe(1);
    const jenkins = await api.addController('one');
    await until(() => numbersRun(jenkins, 'deploy').length === 2);
    expect(numbersRun(jenkins, 'site')).toEqual([]);
  });

  it('are not made by a restart, or by rebuilding the tables', async () => {
    const old = await startScheduler(QUICK);
    await old.saveJob('deploy', job(), NEVER);
    const build = await old.submit('deploy');
    await old.stop();
    const database = await connectTo(old.environment.DATABASE_URL);
    for (const table of ['aa_seal', 'zz_seal', 'builds'])
      await database.query(`ALTER TABLE ${table} FORCE, ALGORITHM = COPY`);
    const api = await startScheduler(old.environment);
    await api.addController('one');
    expect(await api.ended(build)).toMatchObject({ status: 'succeeded' });
    expect(await api.submit('deploy')).toMatchObject({ id: 2, number: 2 });
  });
});
