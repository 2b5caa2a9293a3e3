import { migrate } from '../../src/platform/database/migrate';
import { MIGRATIONS } from '../../src/platform/database/migrations';
import { Log } from '../../src/platform/logging/log';
import { accessTo, Api, bodyOf, startJenkins } from '../support/api';
import { connectTo, newDatabase } from '../support/stores';
import { eventually } from '../support/until';
import { upgradeFrom } from './upgrade';

it("takes entries about the fleet, other tenants and removed tenants out of a tenant's trail", async () => {
  const database = await connectTo(await newDatabase());
  const query = async (sql: string, values?: unknown[]) => (await database.query(sql, values))[0];
  const migrateTo = (count?: number) =>
    migrate({ rows: query, execute: query } as never, new Log('silent'), MIGRATIONS.slice(0, count));
  await migrateTo(19);
  await query("INSERT INTO tenants (name, description, disabled, createdAt) VALUES ('shop', '', FALSE, '2025-02-01')");
  const entries = [
    ['2025-03-01', 'shop', 'controller.drain', 'one', 'default'],
    ['2025-03-01', 'shop', 'tenant.pause', 'bank', 'default'],
    ['2025-03-01', 'shop', 'tenant.save', 'Shop', 'shop'],
    ['2025-03-01', 'shop', 'job.save', 'till', 'shop'],
    ['2025-01-01', 'shop', 'webhook.save', 'of an earlier shop', 'default', 'shop'],
    ['2025-03-01', 'bank', 'webhook.save', 'of a removed tenant', 'default', 'bank'],
    ['2025-01-01', 'default', 'job.save', 'app', 'default'],
  ];
  await query('INSERT INTO audit_entries (at, tenant, action, target, actor, details, requestId, address) VALUES ?', [
    entries.map((entry) => [...entry.slice(0, 4), 'default/ann', '{}', '', '']),
  ]);
  await migrateTo();
  const rows = (await query('SELECT target, tenant, details FROM audit_entries ORDER BY id')) as { details: string }[];
  expect(rows.map((row) => ({ ...row, details: JSON.parse(row.details) }))).toEqual(
    entries.map(([, , , target, tenant, removedTenant]) => ({ target, tenant, details: { removedTenant } })),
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
