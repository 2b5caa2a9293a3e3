import { FIGURES } from '../../src/insight/reports/reports.dto';
import { filesIn, jobArchiving, transferIs } from '../artifacts/stage';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { runLoop } from '../support/loops';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import {
  addJobsAndControllers,
  addPastBuilds,
  anyHistory,
  databaseOf,
  DAY,
  pastBuild,
  reportOf,
  untilCounted,
} from './setup';

async function clean(api) {
  await untilCounted(api);
  await runLoop(api, 'deleting old records');
}

const rowsIn = async (api, table) => (await databaseOf(api).rows(`SELECT 1 FROM ${table}`)).length;
const age = (api, table, column, days) =>
  databaseOf(api).execute(`UPDATE ${table} SET ${column} = ${column} - INTERVAL ${days} DAY`);

describe('retention', () => {
  it('deletes old builds with all that belongs to them, and changes no report', async () => {
    const api = await startScheduler({ JSCHED_KEEP_BUILDS_DAYS: '10' });
    await addJobsAndControllers(api);
    const now = Date.now();
    const history = [...anyHistory(250, now - 25 * DAY, 14 * DAY), ...anyHistory(40, now - 9 * DAY, 5 * DAY)];
    await addPastBuilds(
      api,
      history.map((build, ticket) => ({ ...build, log: 'a line\n', metadata: { ticket } })),
    );
    const window = { since: '40d', until: new Date(now - DAY).toISOString(), groupBy: 'week,job' };
    const reports = () =>
      Promise.all(Object.keys(FIGURES).map(async (name) => (await reportOf(api, name, window)).items));
    await untilCounted(api);
    const before = await reports();
    await clean(api);

    for (const table of ['builds', 'logs', 'log_chunks', 'build_tags'])
      expect([table, await rowsIn(api, table)]).toEqual([table, 40]);
    expect(await rowsIn(api, 'attempts')).toBe(history.slice(250).flatMap(({ attempts }) => attempts).length);
    expect(await reports()).toEqual(before);
    expect((await reportOf(api, 'builds', window)).total.builds).toBe(290);
    expect((await api.submit('shopping')).number).toBe(history.filter(({ job }) => job === 'shopping').length + 1);
  });

  it('deletes nothing unless it is set', async () => {
    const api = await startScheduler();
    await addJobsAndControllers(api);
    await addPastBuilds(api, [pastBuild('shopping', Date.now() - 4000 * DAY, { log: 'old\n' })]);
    await age(api, 'audit_entries', 'at', 4000);
    const entries = await rowsIn(api, 'audit_entries');
    await clean(api);
    expect(await api.log({ id: 1 })).toBe('old\n');
    expect(await rowsIn(api, 'audit_entries')).toBe(entries);
  });

  it('deletes logs, deliveries and audit entries each at their own age, and says that a log is gone', async () => {
    const days = { JSCHED_KEEP_LOGS_DAYS: '2', JSCHED_KEEP_DELIVERIES_DAYS: '4', JSCHED_KEEP_AUDIT_DAYS: '6' };
    const api = await startScheduler(days);
    const receiver = await startReceiver();
    await api.addController('one');
    await api.saveJob('job', freestyle('echo hello'));
    const build = await api.run('job', { callbackUrl: receiver.url });
    await until(async () => (await api.read('/deliveries?status=delivered')).items.length === 2);
    const leftAfter = async (more) => {
      await untilCounted(api);
      await age(api, 'builds', 'finishedAt', more);
      await age(api, 'deliveries', 'createdAt', more);
      await age(api, 'audit_entries', 'at', more);
      await clean(api);
      return Promise.all(['logs', 'deliveries', 'audit_entries', 'builds'].map((table) => rowsIn(api, table)));
    };
    expect(await leftAfter(1)).toEqual([1, 2, 2, 1]);
    expect(await leftAfter(2)).toEqual([0, 2, 2, 1]);
    expect(await leftAfter(2)).toEqual([0, 0, 2, 1]);
    expect(await leftAfter(2)).toEqual([0, 0, 0, 1]);
    expect((await api.get(`/builds/${build.id}/log`).expect(410)).body.code).toBe('log_removed');
  });

  it('deletes the body of an event with the last of its deliveries', async () => {
    const api = await startScheduler({ JSCHED_KEEP_DELIVERIES_DAYS: '1', JSCHED_WEBHOOK_RETRY_MS: '60000' });
    const receiver = await startReceiver();
    receiver.answer = (response, { path, body }) =>
      response.writeHead(path === '/a' && body.data.id === 1 ? 503 : 200).end();
    for (const name of ['a', 'b']) await api.put(`/webhooks/${name}`, { url: `${receiver.url}/${name}` }).expect(200);
    await api.saveJob('job', freestyle('true'));
    for (const build of [await api.submit('job'), await api.submit('job')]) await api.cancel(build);
    await until(async () => (await api.read('/deliveries?status=delivered')).items.length === 3);
    for (const table of ['deliveries', 'event_bodies']) await age(api, table, 'createdAt', 2);
    await clean(api);
    expect([await rowsIn(api, 'deliveries'), await rowsIn(api, 'event_bodies')]).toEqual([1, 1]);
  });

  it('takes stored artifacts with their build, and keeps a build whose webhook is still owed', async () => {
    const folder = await temporaryFolder();
    const settings = {
      JSCHED_KEEP_BUILDS_DAYS: '1',
      JSCHED_KEEP_DELIVERIES_DAYS: '1',
      JSCHED_WEBHOOK_RETRY_MS: '60000',
    };
    const api = await startScheduler({ ...settings, JSCHED_ARTIFACT_DIR: folder });
    await api.addController('one');
    await api.saveJob('job', jobArchiving({ 'out/报告.txt': 'text', README: 'more' }));
    const refusing = await startReceiver();
    refusing.answer = (response) => response.writeHead(503).end();
    const empty = await filesIn(folder);
    const owed = await api.run('job', { callbackUrl: refusing.url });
    await transferIs(api, owed, 'copied');
    const kept = await filesIn(folder);
    const done = await api.run('job');
    await transferIs(api, done, 'copied');
    await untilCounted(api);
    await age(api, 'builds', 'finishedAt', 2);
    await age(api, 'deliveries', 'createdAt', 2);
    await clean(api);

    await api.get(`/builds/${done.id}`).expect(404);
    expect((await api.read('/deliveries')).items).toMatchObject([{ buildId: owed.id }, { buildId: owed.id }]);
    expect(kept).toHaveLength(empty.length + 2);
    expect(await filesIn(folder)).toEqual(kept);
    expect(await rowsIn(api, 'artifact_files')).toBe(2);
  });
});
