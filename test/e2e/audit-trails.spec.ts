import { RequestMethod } from '@nestjs/common';
import { METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants';
import { ModulesContainer } from '@nestjs/core';
import request from 'supertest';
import { trailOf } from '../../src/gateway/audit/audit.service';
import type { Caller } from '../../src/gateway/http/caller';
import { ROUTE, type RouteInfo } from '../../src/gateway/http/route';
import { dumpOf, NEVER, restore } from '../restore/helpers';
import { type Api, bodyOf } from '../support/api';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

const entriesOf = async (api: Api, tenant: string) =>
  bodyOf(await api.get('/audit').set('x-tenant', tenant)).items.reverse();
const linesOf = async (api: Api, tenant: string) =>
  (await entriesOf(api, tenant)).map(({ action, target }) => `${action} ${target}`.trim());

it('records a change in the trail of what it concerns, whichever tenant the operator acts in', async () => {
  const api = await startScheduler();
  await api.addController('one');
  for (const tenant of ['shop', 'bank']) bodyOf(await api.put(`/tenants/${tenant}`, {}));
  const inShop = async (method: string, path: string, body?: object) =>
    expect((await api.send(method, path, body).set('x-tenant', 'shop')).status).toBeLessThan(300);
  await inShop('put', '/tenants/BANK', { weight: 2 });
  await inShop('post', '/tenants/bank/pause', { reason: 'an audit' });
  await inShop('post', '/tenants/bank/resume');
  await inShop('post', '/controllers/one/drain', { reason: 'a new disk' });
  await request(api.url)
    .post('/jenkins/computer/one/toggleOffline')
    .auth('any', api.token)
    .set('x-tenant', 'shop')
    .expect(302);
  await inShop('put', '/scheduling', {});
  await inShop('post', '/queue/pause');
  await inShop('put', '/jobs/till', { configXml: freestyle('true') });

  expect(await linesOf(api, 'shop')).toEqual(['tenant.save shop', 'job.save till']);
  expect(await linesOf(api, 'bank')).toEqual([
    'tenant.save bank',
    expect.stringMatching(/^tenant.save bank$/i),
    'tenant.pause bank',
    'tenant.resume bank',
  ]);
  expect(await linesOf(api, 'default')).toEqual([
    'controller.save one',
    'controller.drain one',
    'controller.toggleDrain one',
    'scheduling.save',
    'queue.pause',
  ]);
});

it("records a decision on several tenants' held builds in the trail of each, with only its own", async () => {
  const old = await startScheduler();
  const builds = {};
  for (const tenant of ['shop', 'bank']) {
    const admin = await old.as(tenant, 'admin');
    await admin.saveJob(tenant, freestyle('true'), NEVER);
    builds[tenant] = (await admin.submit(tenant)).id;
  }
  const api = await restore(old, await dumpOf(old.environment.DATABASE_URL));
  const ids = Object.values(builds);
  bodyOf(await api.post('/queue/held/cancel', { ids }));
  for (const [tenant, seen] of Object.entries({ default: ids, shop: [builds['shop']], bank: [builds['bank']] }))
    expect((await entriesOf(api, tenant)).at(-1)).toMatchObject({ action: 'held.cancel', details: { ids: seen } });
});

it("gives every operator's route the trail of the tenant in its path, or else the fleet's", async () => {
  const { app } = await startScheduler();
  const routes = [...app.get(ModulesContainer).values()]
    .flatMap(({ controllers }) => [...controllers.values()])
    .flatMap(({ metatype }) =>
      Object.values(Object.getOwnPropertyDescriptors(metatype.prototype)).flatMap(({ value: handler }) => {
        const info: RouteInfo = handler && Reflect.getMetadata(ROUTE, handler);
        if (!info || info.audited === false || ['viewer', 'submitter', 'admin'].includes(info.access)) return [];
        const method = RequestMethod[Reflect.getMetadata(METHOD_METADATA, handler)];
        const path = [metatype, handler].map((part) => Reflect.getMetadata(PATH_METADATA, part)).join('/');
        return method === 'GET' ? [] : { info, method, path };
      }),
    );
  const trails = routes.map(({ info }) => [info.id, trailOf(info, { tenant: 'shop' } as Caller, { name: 'bank' })]);
  // A tenant that is removed has no trail.
  const wanted = routes.map(({ info, method, path }) => [
    info.id,
    path.includes('tenants/:') && method !== 'DELETE' ? 'bank' : 'default',
  ]);
  expect(trails).toEqual(wanted);
  expect(trails).toEqual(
    expect.arrayContaining([
      ['tenant.pause', 'bank'],
      ['controller.toggleDrain', 'default'],
    ]),
  );
});

it("shows a tenant's admins neither the operators' note on it, nor their address, nor an earlier tenant's trail", async () => {
  const api = await startScheduler();
  await api.as('bank', 'viewer', { weight: 7 });
  await api.delete('/tenants/bank').expect(204);
  const bank = await api.as('bank', 'admin', { description: 'behind with its bills', weight: 2 });
  const seen = (await bank.read('/audit')).items;
  expect(seen).toMatchObject([{ action: 'token.create' }, { action: 'tenant.save', details: { weight: 2 } }]);
  expect(JSON.stringify(seen)).not.toMatch(/bills|127\.0\.0\.1/);
  expect(JSON.stringify(await entriesOf(api, 'bank'))).toMatch(/bills.*127\.0\.0\.1/);
  expect(await entriesOf(api, 'default')).toMatchObject([
    { action: 'tenant.save', details: { weight: 7, removedTenant: 'bank' } },
    { action: 'token.create', details: { removedTenant: 'bank' } },
    { action: 'tenant.delete', target: 'bank' },
  ]);
});
