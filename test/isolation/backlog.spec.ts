import { Build } from '../../src/builds/lifecycle/build.entity';
import { Database } from '../../src/platform/database/database';
import { KB } from '../../src/platform/util/sizes';
import { CapabilityGroups } from '../../src/scheduler/groups/capability-groups';
import { has } from '../doctor/helpers';
import { bodyOf } from '../support/api';
import { onCleanup } from '../support/cleanup';
import { freestyle, typedParameters } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { until } from '../support/until';

it('asks Redis once for each of 10,100 kinds of requirements, however many rounds follow', async () => {
  const api = await startScheduler();
  await api.addController('one');
  await api.saveJob('app', freestyle('true'));
  const { id } = await api.submit('app', { requires: { labels: 'l0' } });
  const environment = api.environment;
  const database = api.app.get(Database);
  const build = await database.manager.findOneBy(Build, { id });
  const copyOf = (index: number) => {
    const key = String(index).padStart(32, '0');
    const requires = JSON.stringify({ labels: `l${index}` });
    return { ...build, id: id + index, number: 1 + index, requestKey: key, lane: key, requires, hot: false };
  };
  await database.insertMany(Build, ids(1, 10_099).map(copyOf));
  await database.execute('UPDATE jobs SET nextNumber = 20000');
  await api.stop();

  const find = jest.spyOn(CapabilityGroups.prototype, 'find');
  onCleanup(() => find.mockRestore());
  const next = await startScheduler(environment);
  await next.run('app');
  await until(() => new Set(find.mock.calls.map(([kind]) => kind)).size === 10_101);
  await next.run('app');
  find.mockClear();
  expect(await next.run('app')).toMatchObject({ status: 'succeeded' });
  expect(find).not.toHaveBeenCalled();
});

it("refuses a further lane to a tenant whose lanes are large, and to no other, until they're gone", async () => {
  const api = await startScheduler();
  const greedy = await api.as('greedy', 'admin');
  const large = freestyle(
    'true',
    typedParameters({ Text: { A: `<description>${'a'.repeat(1000 * KB)}</description>` } }),
  );
  for (const id of ids(1, 34)) await greedy.saveJob(`large-${id}`, large);
  for (const id of ids(1, 33)) await greedy.submit(`large-${id}`);
  const submit = () => greedy.post('/builds', { job: 'large-34' });
  expect((await submit()).body).toMatchObject({ status: 429, code: 'backlog_full', detail: has('limit of 32 MB') });

  await greedy.submit('large-1');
  await api.saveJob('large', large);
  await api.submit('large');
  bodyOf(await greedy.post('/builds/cancel', { job: 'large-2' }));
  await until(async () => (await submit()).status === 202);
});
