import { Build } from '../../src/builds/lifecycle/build.entity';
import { Database } from '../../src/platform/database/database';
import { COSTLY_ROWS } from '../../src/platform/util/stale-while-revalidate';
import { BacklogCounter } from '../../src/queue/backlog-counter';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

it("counts each tenant's lanes, oldest head first, in pages", async () => {
  const api = await startScheduler();
  const web = await api.as('web', 'admin');
  await api.saveJob('app', freestyle('true'));
  await web.saveJob('site', freestyle('true'));
  const [site, app] = [await web.submit('site', { requires: { labels: 'arm' } }), await api.submit('app')];
  await api.submit('app');
  await until(async () => (await api.read('/queue')).hot === 3);
  expect(await api.app.get(BacklogCounter).byLane()).toMatchObject([
    { tenant: 'web', headId: site.id, jobId: site.jobId, requires: expect.stringContaining('arm'), hot: 1, spilled: 0 },
    { tenant: 'default', headId: app.id, since: new Date(app.createdAt), hot: 2, spilled: 0 },
  ]);
  expect(await web.read('/queue')).toEqual({ hot: 1, spilled: 0, lanes: 1 });
  const { items, nextCursor } = await api.read('/queue/lanes?limit=1');
  expect(items).toMatchObject([{ builds: 1, head: { id: site.id } }]);
  expect(await api.read(`/queue/lanes?cursor=${nextCursor}`)).toMatchObject({
    items: [{ builds: 2, head: { id: app.id } }],
    nextCursor: null,
  });
});

it("shows a large lane's present head at once, and its count soon", async () => {
  const api = await startScheduler();
  await api.saveJob('app', freestyle('true'));
  const [first, second] = [await api.submit('app'), await api.submit('app')];
  const database = api.app.get(Database);
  const [{ id: _, ...row }] = await database.entities(Build, 'SELECT * FROM builds WHERE id = ?', [second.id]);
  const copyOf = (_: unknown, index: number) => ({ ...row, hot: false, requestKey: String(index) });
  await database.insertMany(Build, Array.from({ length: COSTLY_ROWS }, copyOf));
  const lanes = async () => (await api.read('/queue/lanes')).items;
  expect(await lanes()).toMatchObject([{ builds: COSTLY_ROWS + 2, head: { id: first.id } }]);
  await api.cancel(first);
  expect(await lanes()).toMatchObject([{ head: { id: second.id, status: 'queued' } }]);
  await until(async () => (await lanes())[0].builds === COSTLY_ROWS + 1);
});
