import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { Database } from '../../src/platform/database/database';
import { Cli } from '../cli/jsched';
import { jenkinsUser } from '../import/setup';
import { accessTo, Api, bodyOf } from '../support/api';
import { freestyle, git } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { eventually, until } from '../support/until';

/** An admin of a tenant that is made with every default, and has the job of its name. */
async function newTenant(api: Api, name: string) {
  bodyOf(await api.put(`/tenants/${name}`, {}));
  const { token } = bodyOf(await api.post('/tokens', { name, role: 'admin' }).set('x-tenant', name), 201);
  const admin = new Api(api.url, token);
  await admin.saveJob(name, freestyle('true'));
  return admin;
}

describe('a new tenant', () => {
  it('runs nothing on a controller that names no tenants until it shares, and its builds say so', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    const bank = await newTenant(api, 'bank');
    const build = await bank.waitsFor(await bank.submit('bank'), 'other_tenants');
    expect(build.waiting.message).toMatch(
      /^one serves only the tenants that share; .*--tenants bank.*"jsched tenants save bank --shared yes"$/,
    );
    expect(await bank.read('/jobs/bank/readiness')).toMatchObject({ controllers: [{ matches: false }] });
    await bank.put('/tenants/bank', { shared: true }).expect(403);
    await api.saveJob('ours', freestyle('true'));
    await api.run('ours');
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['ours']);

    bodyOf(await api.put('/tenants/bank', { shared: true }));
    expect(await bank.ended(build)).toMatchObject({ status: 'succeeded' });
  });

  it('runs, and is warmed up, only on the controller that names it', async () => {
    const api = await startScheduler();
    const common = await api.addController('common');
    const own = await api.addController('own');
    bodyOf(await api.put('/controllers/own', { ...accessTo(own), tenants: ['bank'] }));
    const bank = await newTenant(api, 'bank');
    const builds = await Promise.all([1, 2, 3].map(() => bank.run('bank')));
    expect(builds.map(({ attempts }) => attempts[0].controller)).toEqual(['own', 'own', 'own']);
    await bank.saveJob('app', freestyle('true', git('https://git.example/app.git', 'main')), { warmUp: 2 });
    await eventually(async () =>
      expect((await bank.read('/jobs/app/workspaces')).items).toMatchObject([
        { controller: 'own', warmUp: { status: 'done' } },
      ]),
    );
    expect(common.executions).toEqual([]);
  });

  it('is told the cure by an import, and its job is adopted only where it may run', async () => {
    const api = await startScheduler();
    const source = jenkinsUser(await api.addController('old'));
    await source.create({ app: freestyle('true') });
    bodyOf(await api.put('/tenants/bank', {}));
    const cli = (await Cli.of(api)).with({ ...source.environment, JSCHED_TENANT: 'bank' });
    expect((await cli.run('import --json')).stdout).toContain('jsched tenants save bank --shared yes');

    bodyOf(await api.put('/tenants/bank', { shared: true }));
    await cli.text('cutover app --adopt old');
    const trail = async (tenant: string) =>
      bodyOf(await api.get('/audit?action=controller.adopt').set('x-tenant', tenant)).items;
    for (const tenant of ['bank', 'default'])
      expect(await trail(tenant)).toMatchObject([{ target: 'old', details: { job: 'app' } }]);
    bodyOf(await api.put('/tenants/bank', { shared: false }));
    const refused = await api.post('/controllers/old/adopt', { job: 'app', tenant: 'bank' }).expect(409);
    expect(refused.body.detail).toContain('serves only the tenants that share');
  });

  it('inherits no controller from a removed tenant of its name', async () => {
    const api = await startScheduler();
    bodyOf(await api.put('/tenants/bank', {}));
    for (const [name, tenants] of Object.entries({ both: ['bank', 'default'], own: ['bank'] }))
      bodyOf(await api.put(`/controllers/${name}`, { ...accessTo(await api.addController(name)), tenants }));
    await api.delete('/tenants/bank').expect(204);
    expect((await api.read('/controllers')).items).toMatchObject([{ tenants: ['default'] }, { tenants: [] }]);
    const bank = await newTenant(api, 'bank');
    await bank.waitsFor(await bank.submit('bank'), 'other_tenants');
  });
});

it('places nothing on a shared controller once sharing has ended, though the leader has not heard of it', async () => {
  const api = await startScheduler();
  const jenkins = await api.addController('one');
  const bank = await api.as('bank', 'admin');
  await bank.saveJob('bank', freestyle('true'));
  const stale = jest.spyOn(api.app.get(FleetService), 'sharingTenants').mockResolvedValue(new Set(['default', 'bank']));
  bodyOf(await api.put('/tenants/bank', { shared: false }));
  const rounds = jest.spyOn(api.app.get(FleetService), 'announceChange');
  const build = await bank.submit('bank');
  await until(() => jenkins.triggers.length > 0 || rounds.mock.calls.some(([id]) => id === 0));
  stale.mockRestore();
  expect(await bank.waitsFor(build, 'other_tenants')).toMatchObject({ attempts: [] });
});

it('leaves a tenant from before the upgrade placed as it was, with an alert until an operator confirms that', async () => {
  const api = await startScheduler();
  await api.addController('one');
  const bank = await newTenant(api, 'bank');
  await api.app.get(Database).execute("UPDATE tenants SET shared = NULL WHERE name = 'bank'");
  expect(bodyOf(await api.put('/tenants/bank', { weight: 2 }))).toMatchObject({
    shared: true,
    sharingConfirmed: false,
  });
  expect(await bank.run('bank')).toMatchObject({ status: 'succeeded' });
  const openAlerts = async () => (await api.read('/alerts?state=open')).items;
  await eventually(async () =>
    expect(await openAlerts()).toMatchObject([
      { kind: 'tenant.sharing', detail: expect.stringContaining('It shares one with default') },
    ]),
  );

  expect(bodyOf(await api.post('/tenants/bank/plan', { shared: true })).action).toBe('update');
  expect(bodyOf(await api.put('/tenants/bank', { shared: true }))).toMatchObject({ sharingConfirmed: true });
  await until(async () => (await openAlerts()).length === 0);
});
