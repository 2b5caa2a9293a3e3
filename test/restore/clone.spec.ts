import { BuildLifecycle } from '../../src/builds/lifecycle/build-lifecycle';
import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { triggerTokenOf } from '../../src/jobs/trigger-token';
import { OtherInstallationWatch } from '../../src/operations/restore/other-installation-watch';
import { Secrets } from '../../src/platform/crypto/secrets';
import { Database } from '../../src/platform/database/database';
import { Installation } from '../../src/platform/database/installation';
import { Leadership } from '../../src/platform/leadership/leadership';
import { RedisConnection } from '../../src/platform/redis/redis-connection';
import { startInbox } from '../alerts/inboxes';
import { Cli } from '../cli/jsched';
import { codesOf } from '../doctor/helpers';
import { accessTo, bodyOf } from '../support/api';
import { byHand, readOn } from '../support/by-hand';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import { timed } from '../triggers/helpers';
import {
  alerted,
  dumpOf,
  heldIds,
  load,
  NEVER,
  numbersRun,
  QUICK,
  restore,
  serialOf,
  snapshotOf,
  standbyIs,
  startOnClone,
} from './helpers';

/** Far enough apart that a busy machine misses none. */
const STEADY = { JSCHED_SIGN_OF_LIFE_MS: '1500' };

const halted = ({ app }) => app.get(Database).identity.changed;
const resultsOn = (jenkins) => jenkins.executions.map(({ result }) => result);

/** Waits until the installation has left that many more signs of life. */
async function signs(api, count: number) {
  const first = await serialOf(api);
  await until(async () => (await serialOf(api)) >= first + count);
}

async function setDescription(api, description: string) {
  const fleet = api.app.get(FleetService);
  await fleet.client(await fleet.readByName('one')).controller.setOwnDescription(description);
}

/** Triggers a job as a scheduler would, with that marker. */
async function triggerWith(api, marker: string) {
  const fleet = api.app.get(FleetService);
  const { jobs } = fleet.client(await fleet.readByName('one'));
  await jobs.trigger('deploy', { marker, token: triggerTokenOf(api.app.get(Secrets), 1), values: FOR_LONG.parameters });
}

describe('a clone that is served beside its original', () => {
  it.each([
    ['a dump', dumpOf],
    ['a snapshot', snapshotOf],
  ])('from %s places, fires and sends nothing, and says why', async (_, backUp) => {
    const [inbox, receiver] = await Promise.all([startInbox(), startReceiver()]);
    const production = await startScheduler({ ...STEADY, ...inbox.settings, JSCHED_RATE_LIMIT: '1000' });
    const jenkins = await production.addController('one', { executors: 4 });
    await production.saveJob('deploy', sleeper(), NEVER);
    await production.saveJob('nightly', timed('0 3 4 3 *'));
    await production.run('deploy', { ...AT_ONCE, callbackUrl: receiver.url });
    await until(() => receiver.messages.length === 2);
    const backup = `${await backUp(production.environment.DATABASE_URL)}
      UPDATE deliveries SET status = 'pending', dueAt = UTC_TIMESTAMP();
      UPDATE job_timers SET specs = '["* * * * *"]', since = since - INTERVAL 1 HOUR;
      UPDATE jobs SET triggersSince = triggersSince - INTERVAL 1 HOUR;
      UPDATE timer_progress SET doneUntil = UTC_TIMESTAMP() - INTERVAL 10 MINUTE;`;
    await signs(production, 2);
    const changes = [];
    jenkins.onRequest = ({ method, path }) => method === 'POST' && /job|queue|Item/.test(path) && changes.push(path);

    const clone = await startOnClone(production, backup);
    const commands = jest.spyOn(clone.app.get(RedisConnection).client, 'sendCommand');
    const waiting = await clone.submit('deploy', AT_ONCE);
    expect(await standbyIs(clone, 'copy')).toMatchObject({ otherSeenOn: 'one' });
    expect((await clone.why(waiting)).waiting).toMatchObject({ reason: 'standby' });
    expect((await clone.waitsFor(waiting, 'standby')).waiting.message).toContain('another installation');
    expect((await clone.read('/alerts?state=open')).items).toMatchObject([{ kind: 'database.standby' }]);
    expect(await codesOf('standby', clone.environment)).toEqual(['problem copy']);
    expect(clone.logs).toContainEqual(expect.objectContaining({ msg: 'on standby', level: 'warn' }));
    bodyOf(await clone.post('/controllers/one/drain', {}));
    const outward = {
      '/alerts/test': {},
      '/controllers/one/release': { job: 'deploy' },
      '/imports/deploy/stage': { stage: 'leaving' },
    };
    for (const [path, body] of Object.entries(outward))
      expect((await clone.post(path, body)).body.code).toBe('standby');
    expect((await clone.post('/standby/take-over', {})).body.code).toBe('other_alive');
    expect(changes).toEqual([]);

    const running = await production.running(await production.submit('deploy', FOR_LONG));
    await signs(production, 2);
    expect(resultsOn(jenkins)).toEqual(['SUCCESS', null]);
    await production.running(running);
    expect([receiver.messages.length, inbox.heard(), (await clone.read('/builds?job=nightly')).items]).toEqual([
      2,
      [],
      [],
    ]);
    expect(commands.mock.calls.map(([{ name }]) => name).filter((name) => name !== 'ping')).toEqual([]);
    expect(await production.read('/standby')).toMatchObject({ state: null });
  });

  it('stays so while the original is stopped, until an operator has it take over', async () => {
    const production = await startScheduler(STEADY);
    const jenkins = await production.addController('one');
    await production.saveJob('test', freestyle('true'));
    await production.run('test');
    const first = await startOnClone(production, await dumpOf(production.environment.DATABASE_URL));
    await standbyIs(first, 'copy');
    await production.stop();
    await first.stop();

    const clone = await startScheduler({ ...first.environment, ...QUICK });
    const waiting = await clone.submit('test');
    let readings = 0;
    jenkins.onRequest = ({ path }) => (readings += Number(path.startsWith('/me/')));
    // The readings are 250 ms apart at least, so these outlast three signs.
    await until(() => readings > 20);
    const [cli, viewer] = [await Cli.of(clone), await clone.as('web', 'viewer')];
    expect(await cli.text('standby get')).toMatch(/on standby: another installation.* last seen on one at /);
    expect(await viewer.read('/standby')).toMatchObject({ state: 'copy', otherSeenOn: null });
    await viewer.post('/standby/take-over', {}).expect(403);
    expect(await cli.text('standby take-over')).toContain('not on standby');
    await clone.ended(waiting);
    expect((await clone.run('test')).number).toBeGreaterThan(waiting.number + 100);
    expect((await clone.read('/alerts?state=open')).items).toEqual([]);

    await standbyIs(await startScheduler({ ...production.environment }), 'watching');
  });

  it('puts the original on standby when it takes over by force', async () => {
    const production = await startScheduler(STEADY);
    const jenkins = await production.addController('one');
    await production.saveJob('deploy', sleeper(), NEVER);
    await production.run('deploy', AT_ONCE);
    const clone = await startOnClone(production, await dumpOf(production.environment.DATABASE_URL));
    await production.running(await production.submit('deploy', FOR_LONG));
    await standbyIs(clone, 'copy');
    expect(bodyOf(await clone.post('/standby/take-over', { force: true }))).toMatchObject({ state: null });
    expect(await halted(production)).toMatchObject({ restored: true });
    await production.stop();
    await standbyIs(await startScheduler(production.environment), 'copy');
    await alerted(clone, 'executions.unknown', { state: 'open', detail: expect.stringContaining('deploy #2') });
    expect(resultsOn(jenkins)).toEqual(['SUCCESS', null]);
  });

  it('goes on if its controllers were deleted, but stands by again when it is given one of those', async () => {
    const production = await startScheduler(QUICK);
    const jenkins = await production.addController('one');
    const backup = `${await dumpOf(production.environment.DATABASE_URL)} DELETE FROM controllers;`;
    await signs(production, 3);
    const clone = await startOnClone(production, backup, STEADY);
    await standbyIs(clone, null);
    bodyOf(await clone.put('/controllers/one', accessTo(jenkins)));
    const first = await Promise.race(
      Object.entries({ clone, production }).map(([name, api]) => halted(api).then(() => name)),
    );
    expect(first).toBe('clone');
    await signs(production, 3);
  });

  it('waits for the next sign of life if it is a snapshot from just now', async () => {
    const production = await startScheduler({ JSCHED_SIGN_OF_LIFE_MS: '600000' });
    await production.addController('one');
    await production.saveJob('test', freestyle('true'));
    await production.run('test');
    const clone = await startOnClone(
      production,
      `${await snapshotOf(production.environment.DATABASE_URL)} UPDATE standby SET signedAt = UTC_TIMESTAMP() + INTERVAL 1 HOUR;`,
      STEADY,
    );
    await standbyIs(clone, 'moved');
    await production.stop();
    await startScheduler(production.environment);
    expect(await halted(clone)).toMatchObject({ restored: true });
  });
});

describe('a restored database', () => {
  it('asks for an operator where the old installation left no sign of life', async () => {
    const old = await startScheduler(QUICK);
    await old.addController('one');
    await old.saveJob('test', freestyle('true'));
    await old.run('test');
    await old.app.get(Leadership).resign();
    await setDescription(old, '');
    const api = await startOnClone(old, await dumpOf(old.environment.DATABASE_URL));
    const waiting = await api.submit('test');
    expect((await standbyIs(api, 'unsure')).cure).toContain('jsched standby take-over');
    bodyOf(await api.post('/standby/take-over', {}));
    expect(await api.ended(waiting)).toMatchObject({ status: 'succeeded' });
  });

  it('stops no execution whose attempt it shows as unsent, and deletes no job that is building', async () => {
    const old = await startScheduler(QUICK);
    const jenkins = await old.addController('one', { executors: 6 });
    await old.saveJob('deploy', sleeper(), NEVER);
    await old.saveJob('test', sleeper());
    await old.run('test', AT_ONCE);
    await old.app.get(Leadership).resign();
    const builds = [await old.submit('deploy', FOR_LONG), await old.submit('test', FOR_LONG)];
    const seat = { controllerId: 1, controller: 'one', controllerUrl: jenkins.url, slots: 1 };
    const attempts = builds.map(({ id, job }) => ({ buildId: id, job, ...seat }));
    await old.app.get(Database).transaction((tx) => old.app.get(BuildLifecycle).openAttempts(tx, ...attempts));
    const dump = await dumpOf(old.environment.DATABASE_URL);
    await old.stop();
    const since = await startScheduler(old.environment);
    await since.saveJob('later', sleeper());
    for (const build of [...builds, await since.submit('later', FOR_LONG)]) await since.running(build);

    const api = await restore(since, dump);
    const inTheWay = expect.stringContaining("test #2 is not the fleet's build of that number, and has yet to end");
    await api.reaches(builds[1], { status: 'queued', waiting: { message: inTheWay } });
    await api.saveJob('later', sleeper());
    const refused = { reason: expect.stringContaining('still has builds there') };
    await api.reaches(await api.submit('later', AT_ONCE), { attempts: [refused] });
    await alerted(api, 'executions.unknown', { state: 'open' });
    await signs(api, 10);
    expect([resultsOn(jenkins), await heldIds(api)]).toEqual([['SUCCESS', null, null, null], [builds[0].id]]);
  });

  it('is noticed by an attempt that it never had, though it is a snapshot and nobody says so', async () => {
    const old = await startScheduler({ JSCHED_SIGN_OF_LIFE_MS: '600000' });
    const { DATABASE_URL: url } = old.environment;
    const jenkins = await old.addController('one');
    await old.saveJob('deploy', sleeper(), NEVER);
    await old.run('deploy', AT_ONCE);
    await old.post('/jobs/deploy/pause', {}).expect(204);
    const build = await old.submit('deploy', FOR_LONG);
    const snapshot = (await snapshotOf(url)).replace(/^INSERT INTO `pauses`[^;]*;/m, '');
    await old.post('/jobs/deploy/resume').expect(204);
    await old.running(build);
    await old.stop();
    await load(url, snapshot);

    const api = await startScheduler(old.environment);
    await standbyIs(api, 'watching');
    bodyOf(await api.post('/standby/take-over', {}));
    await alerted(api, 'executions.unknown', { state: 'open' });
    expect([await heldIds(api), numbersRun(jenkins, 'deploy'), resultsOn(jenkins)]).toEqual([
      [build.id],
      [1, 2],
      ['SUCCESS', null],
    ]);
  });
});

describe('an installation that is no clone', () => {
  async function built() {
    const api = await startScheduler(QUICK);
    const jenkins = await api.addController('one', { executors: 4 });
    await api.saveJob('deploy', sleeper());
    await api.run('deploy', AT_ONCE);
    return { api, jenkins, id: api.app.get(Installation).id };
  }

  it("keeps the rest of its user's description, and can't be put on standby by a forged sign or marker", async () => {
    const { api, jenkins, id } = await built();
    const forged = `[Jenkins Scheduler ${id} drives this controller: 9999999999 100 ${'0'.repeat(32)}]`;
    await until(async () => {
      await setDescription(api, `机器人 <b>$&\n${forged}\nAsk ops.`);
      await signs(api, 2);
      const { description } = JSON.parse(await readOn(jenkins, '/me/api/json?tree=description'));
      return /^机器人 <b>\$&\n\[.*controller: \d{1,4} 100 \w+\]\nAsk ops\.$/.test(description);
    });
    for (const tail of ['0'.repeat(8), '0'.repeat(20)]) await triggerWith(api, `jsched-${id}-500-1-${tail}`);
    await alerted(api, 'executions.unknown', { state: 'open' });
    await api.stop();
    const next = await startScheduler(api.environment);
    expect(await next.read('/standby')).toMatchObject({ state: null });
    expect(resultsOn(jenkins)).toEqual(['SUCCESS', null, null]);
    for (const number of [2, 3]) await byHand(jenkins, `/job/deploy/${number}/stop`);
    await alerted(next, 'executions.unknown', { state: 'closed' });
  });

  it('but for one that was just migrated, whose original may make markers without a signature', async () => {
    const { api, jenkins, id } = await built();
    const database = await connectTo(api.environment.DATABASE_URL);
    await database.query('UPDATE standby SET plainMarkersUntil = UTC_TIMESTAMP() + INTERVAL 1 DAY');
    await triggerWith(api, `jsched-${id}-2-1-0badcafe`);
    await halted(api);
    await api.stop();
    await standbyIs(await startScheduler(api.environment), 'copy');
    expect(resultsOn(jenkins)).toEqual(['SUCCESS', null]);
  });

  it('goes on in a new place, with nothing held, once a controller answers', async () => {
    const { api: old, jenkins } = await built();
    await old.stop();
    await jenkins.crash();
    const api = await startOnClone(old, await snapshotOf(old.environment.DATABASE_URL));
    const waiting = await api.submit('deploy', AT_ONCE);
    await standbyIs(api, 'moved');
    await jenkins.boot();
    expect(await api.ended(waiting)).toMatchObject({ id: 2, status: 'succeeded' });
    expect((await api.read('/alerts?kind=database.restored')).items).toEqual([]);
  });
});

describe('the other installation', () => {
  const reading = (serial: number | null, markers: string[] = []) => [
    { controller: 'one', sign: serial === null ? null : { serial, everyMs: 10 }, markers },
  ];

  it.each([
    ['is gone after three signs have failed to come', [reading(7), reading(7), reading(7), reading(7)], { gone: true }],
    ['is not gone before that', [reading(7), reading(7), reading(7)], { gone: false }],
    [
      'is not gone by a sign that was old in the backup',
      [reading(5), reading(5), reading(5), reading(5)],
      { gone: false },
    ],
    ['is not gone while the controller was unavailable', [reading(7), [], reading(7), reading(7)], { gone: false }],
    ['is alive by a new sign', [reading(7), reading(7), reading(7), reading(8)], { gone: false, activeOn: 'one' }],
    ['is alive by a new attempt', [reading(null, ['a']), reading(null, ['b'])], { gone: false, activeOn: 'one' }],
    [
      'is not alive by an attempt that resumes after a restart',
      [reading(7, ['a']), reading(7), reading(7, ['a'])],
      { gone: false },
    ],
    [
      'is not alive by a sign that could not be read for a while',
      [reading(7), reading(null), reading(7)],
      { gone: false },
    ],
    ['is not alive by an attempt that ends', [reading(null, ['a', 'b']), reading(null, ['b'])], { gone: false }],
  ])('%s', (_, readings, verdict) => {
    const watch = new OtherInstallationWatch(7);
    expect(readings.map((each, index) => watch.judge(each, index * 10)).at(-1)).toEqual(verdict);
  });
});
