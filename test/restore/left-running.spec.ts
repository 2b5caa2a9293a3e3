import { Database } from '../../src/platform/database/database';
import { NotLeader, Term } from '../../src/platform/leadership/term';
import { Cli } from '../cli/jsched';
import { freestyle } from '../support/job-xml';
import { startRelay } from '../support/relay';
import { startScheduler, testEnvironment } from '../support/scheduler';
import { serve } from '../support/served';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';
import { cutAt, dumpOf, heldIds, load, NEVER, numbersRun, QUICK, snapshotOf } from './helpers';

/** A backup that shows a never build as queued, which has since run. */
async function outdated(api, takeBackup: () => Promise<string>) {
  const jenkins = await api.addController('one');
  await api.saveJob('deploy', freestyle('true'), NEVER);
  await api.post('/jobs/deploy/pause', {}).expect(204);
  const build = await api.submit('deploy');
  const backup = (await takeBackup()).replace(/^INSERT INTO `pauses`[^;]*;/m, '');
  await api.post('/jobs/deploy/resume').expect(204);
  await api.ended(build);
  return { jenkins, build, backup };
}

async function expectHeld(api, { jenkins, build }) {
  const fresh = await api.run('deploy');
  expect([await heldIds(api), numbersRun(jenkins, 'deploy')]).toEqual([[build.id], [1, fresh.number]]);
}

describe('an instance that is left running', () => {
  it('waits while a dump is loaded over its database, and then starts again', async () => {
    const environment = await testEnvironment(QUICK);
    const { DATABASE_URL: url } = environment;
    const served = await serve(environment);
    const past = await outdated(served, () => dumpOf(url));
    const [first, rest] = cutAt(past.backup, 'tokens');
    await load(url, first);
    await until(async () => (await fetch(`${served.url}/health/ready`)).status === 503);
    await expect(startScheduler(environment)).rejects.toThrow('A dump is only partly loaded');
    await load(url, rest);
    const api = await served.listening(2);
    await expectHeld(api, past);

    const cli = await Cli.of(api);
    expect(await cli.text('held list')).toMatch(/^1 +default +deploy +1 /m);
    await cli.expectFailure('held release', 2, '--all');
    expect(await cli.text('held release 1')).toBe('Released 1 held build.\n');
    expect(await api.ended(past.build)).toMatchObject({ status: 'succeeded' });
  });

  it('can write nothing as leader from the first table of a load on, before it has noticed', async () => {
    const api = await startScheduler();
    const { DATABASE_URL: url } = api.environment;
    const database = api.app.get(Database);
    await until(() => api.logs.some(({ msg }) => msg === 'leading'));
    jest.spyOn(database.identity, 'check').mockResolvedValue();
    const write = () =>
      new Term(1, Infinity, database).transaction((tx) => tx.execute('UPDATE tenants SET weight = 2'));
    await expect(write()).resolves.toBe(1);
    await (await connectTo(url)).query('UPDATE aa_seal SET mark = 16777200');
    await expect(write()).rejects.toThrow(NotLeader);
    await until(() => api.logs.some(({ msg }) => msg === 'no longer leading'));
  });

  it('can write nothing as leader once commits are lost, before it has noticed', async () => {
    const api = await startScheduler();
    const [database, other] = [api.app.get(Database), await connectTo(api.environment.DATABASE_URL)];
    await other.query('UPDATE leader_lease SET renewals = renewals + 100');
    await until(() => api.logs.some(({ msg }) => msg === 'leading'));
    // Until the heartbeat has seen the higher count.
    await until(() => /renewals >= \d{3}/.test(database.identity.notRestored));
    jest.spyOn(database.identity, 'check').mockResolvedValue();
    const term = new Term(1, Infinity, database);
    // The fence takes no lock on the lease, or renewals would wait for the leader's own transactions.
    await term.transaction(() => other.query('UPDATE leader_lease SET renewals = renewals + 1'));
    await other.query('UPDATE leader_lease SET renewals = 1');
    await expect(term.transaction(async () => undefined)).rejects.toThrow(NotLeader);
  });

  it('notices that commits were lost, as in a failover to a replica that lagged', async () => {
    const url = await newDatabase();
    const relay = await startRelay(url);
    const served = await serve(await testEnvironment({ JSCHED_SIGN_OF_LIFE_MS: '600000', DATABASE_URL: relay.url }));
    const database = await connectTo(url);
    const renewals = async () => (await database.query('SELECT renewals FROM leader_lease'))[0][0].renewals;
    const past = await outdated(served, () => snapshotOf(url));
    const then = await renewals();
    await until(async () => (await renewals()) > then + 4);
    relay.set('refusing');
    await load(url, past.backup);
    relay.set('open');
    const api = await served.listening(2);
    await api.post('/standby/take-over', {}).expect(200);
    await expectHeld(api, past);
    expect(served.logged('starting again')).toMatchObject([{ cause: expect.stringContaining('lost commits') }]);
  });
});

describe('a snapshot that is put back while no instance runs', () => {
  it('counts as a restore once that is said', async () => {
    const old = await startScheduler(QUICK);
    const { DATABASE_URL: url } = old.environment;
    const past = await outdated(old, () => snapshotOf(url));
    await old.stop();
    await load(url, past.backup);
    const cli = (await Cli.of(old)).with(old.environment);
    expect(await cli.text('database restored')).toContain('marked as restored');
    const both = await Promise.all([startScheduler(old.environment), startScheduler(old.environment)]);
    await expectHeld(both[0], past);
    expect(both.flatMap(({ logs }) => logs).filter(({ msg }) => msg === 'the database was restored')).toHaveLength(1);
    await cli.expectFailure('database dump file.sql', 2, 'docs/operating/backups.md');
    await cli.with({ DATABASE_URL: await newDatabase() }).expectFailure('database restored', 3, "no scheduler's data");
  });
});
