import { Log } from '../../src/platform/log';
import { migrate } from '../../src/platform/migrate';
import { MIGRATIONS } from '../../src/platform/migrations';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { connectTo, newDatabase } from '../support/stores';
import { eventually } from '../support/until';
import { upgradeFrom } from './upgrade';

it("takes an operator's entries about the fleet and other tenants out of a tenant's trail", async () => {
  const database = await connectTo(await newDatabase());
  const query = async (sql: string, values?: unknown[]) => (await database.query(sql, values))[0];
  const migrateTo = (count?: number) =>
    migrate({ rows: query, execute: query } as never, new Log('silent'), MIGRATIONS.slice(0, count));
  await migrateTo(19);
  const entries = [
    ['controller.drain', 'one', 'default'],
    ['tenant.pause', 'bank', 'default'],
    ['tenant.save', 'Shop', 'shop'],
    ['job.save', 'till', 'shop'],
  ];
  await query('INSERT INTO audit_entries (at, tenant, actor, action, target, details, requestId, address) VALUES ?', [
    entries.map(([action, target]) => [new Date(), 'shop', 'default/ann', action, target, '{}', '', '']),
  ]);
  await migrateTo();
  expect(await query('SELECT action, target, tenant FROM audit_entries ORDER BY id')).toEqual(
    entries.map(([action, target, tenant]) => ({ action, target, tenant })),
  );
});

it("keeps ee44891's tenants sharing, with an alert, and lets its enrolment tokens admit no more", async () => {
  const { api: server, notes, lead } = await upgradeFrom('ee44891');
  const api = new Api(server.url, notes.tokens.operator);
  expect((await api.read('/tenants')).items).toMatchObject([
    { name: 'closed', shared: true, sharingConfirmed: false },
    { name: 'default', shared: true, sharingConfirmed: true },
    { name: 'shop', shared: true, sharingConfirmed: false },
  ]);
  expect(bodyOf(await api.put('/tenants/new', {}))).toMatchObject({ shared: false });
  const stolen = new Api(api.url, notes.enrolments[0].token);
  expect(bodyOf(await stolen.put('/controllers/rogue', accessTo(await startJenkins())))).toMatchObject({
    approved: false,
  });
  lead();
  await eventually(async () =>
    expect((await api.read('/alerts?state=open&kind=tenant.sharing')).items).toContainEqual(
      expect.objectContaining({ detail: expect.stringMatching(/^It shares .*hooked.* with closed, default,/) }),
    ),
  );
});
