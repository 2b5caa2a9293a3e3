import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';

async function setup() {
  const api = await startScheduler();
  const [web, data] = [await api.as('web', 'admin'), await api.as('data', 'admin')];
  await api.addController('one', { executors: 4 });
  await web.saveJob('Web/Site', sleeper(), { slots: 2 });
  await data.saveJob('data/100_load', sleeper());
  return { api, web, data };
}

it("names the builds in a controller's slots only to their tenant and to an operator", async () => {
  const { api, web, data } = await setup();
  const site = await web.running(await web.submit('Web/Site', FOR_LONG));
  await data.running(await data.submit('data/100_load', FOR_LONG));

  const [seen] = (await web.read('/dashboard/slots')).controllers;
  expect(seen).toMatchObject({ name: 'one', slots: 4, simulated: true });
  expect(seen).not.toHaveProperty('plugins');
  expect(seen.holders).toMatchObject([
    { slots: 2, starting: false, build: { id: site.id, job: 'Web/Site', number: 1, attempt: 1, usualMs: null } },
    { slots: 1, build: null },
  ]);
  const [{ holders }] = (await api.read('/dashboard/slots')).controllers;
  expect(holders.map(({ build }) => build.tenant)).toEqual(['web', 'data']);
});

it("lists jobs and builds of the caller's tenant, and for an operator of all or of the one chosen", async () => {
  const { api, web, data } = await setup();
  const [first, second] = [await web.run('Web/Site', AT_ONCE), await data.run('data/100_load', AT_ONCE)];
  const names = async (who, query = '') => (await who.read(`/dashboard/jobs${query}`)).items.map(({ name }) => name);
  const ids = async (who, query = '') => (await who.read(`/dashboard/builds${query}`)).items.map(({ id }) => id);

  expect(await names(web)).toEqual(['Web/Site']);
  expect(await names(api)).toEqual(['data/100_load', 'Web/Site']);
  expect(await names(api, '?search=b/SI')).toEqual(['Web/Site']);
  expect(await names(api, '?search=_')).toEqual(['data/100_load']);
  const { nextCursor, items } = await api.read('/dashboard/jobs?limit=1');
  expect(items[0].recent).toMatchObject([{ id: second.id, status: 'succeeded' }]);
  expect(await names(api, `?cursor=${nextCursor}`)).toEqual(['Web/Site']);

  expect(await ids(web)).toEqual([first.id]);
  expect(await ids(web, '?job=data/100_load')).toEqual([]);
  expect(await ids(api)).toEqual([second.id, first.id]);
  expect(await ids(api, '?job=web/site&controller=one&status=succeeded')).toEqual([first.id]);
  expect(await ids(api, `?cursor=${(await api.read('/dashboard/builds?limit=1')).nextCursor}`)).toEqual([first.id]);
  expect((await api.get('/dashboard/builds').set('x-tenant', 'data')).body.items).toMatchObject([{ id: second.id }]);
});

it('tells an operator, and nobody else, whose a build or a job is', async () => {
  const { api, web } = await setup();
  const { id } = await web.submit('Web/Site', AT_ONCE);

  expect(await api.read(`/dashboard/owner?build=${id}`)).toEqual({ tenant: 'web' });
  expect(await api.read('/dashboard/owner?job=DATA/100_load')).toEqual({ tenant: 'data' });
  await api.get('/dashboard/owner?job=none').expect(404);
  await api.get(`/dashboard/owner?build=${id + 1}`).expect(404);
  await api.get('/dashboard/owner').expect(400);
  await web.get(`/dashboard/owner?build=${id}`).expect(403);
});
