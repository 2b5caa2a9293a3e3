import { EventCenter } from '../../src/events/event-center';
import { Database } from '../../src/platform/database/database';
import { LaneHeadCache } from '../../src/queue/lane-head-cache';
import { LaneReader } from '../../src/queue/lane-reader';
import { CONCURRENT, freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { ids } from '../support/scheduling-scenario';
import { until } from '../support/until';

const keysIn = (lanes) => [...lanes].map(({ key, head }) => `${key} ${head.id}`).sort();

/** More lanes than one page holds, none of which can start. */
async function crowded() {
  const api = await startScheduler();
  await api.saveJob('job', freestyle('true', CONCURRENT));
  await Promise.all(ids(1, 300).map((id) => api.submit('job', { requires: { labels: `kind-${id}` } })));
  await until(() => [...api.app.get(LaneHeadCache).all()].length === 300);
  return { api, database: api.app.get(Database) };
}

const silence = (api, event) => {
  const events = api.app.get(EventCenter);
  const emit = events.emit.bind(events);
  events.emit = (name, payload) => name === event || emit(name, payload);
};

describe('a leader that misses an event', () => {
  it('still starts a new build among many lanes', async () => {
    const { api } = await crowded();
    await api.addController('one');
    silence(api, 'build.received');
    expect(await api.run('job')).toMatchObject({ status: 'succeeded' });
  });

  it('comes to agree with the database on every page of lanes', async () => {
    const { api, database } = await crowded();
    await database.execute("UPDATE builds SET status = 'aborted', finishedAt = createdAt WHERE id % 3 = 0");
    await database.execute('UPDATE builds SET lane = MD5(lane), hot = TRUE WHERE id % 7 = 0');
    const stored = keysIn(await api.app.get(LaneReader).read());
    expect(stored).toHaveLength(200);
    await until(() => String(keysIn(api.app.get(LaneHeadCache).all())) === String(stored));
  });

  it('places no build of a job that was disabled, and none under a former name', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one');
    for (const job of ['off', 'old']) await api.saveJob(job, freestyle('true'));
    await api.post('/queue/pause', {}).expect(204);
    const [off, renamed] = [await api.submit('off'), await api.submit('old')];
    await until(() => [...api.app.get(LaneHeadCache).all()].length === 2);
    // With the check of pages switched off, only the commit of a placement can find out.
    const headCache = api.app.get(LaneHeadCache);
    Object.assign(headCache, { checkNextPage: async () => undefined });
    await until(async () => (await api.read('/queue')).hot === 2 && !headCache.hasSpilled);
    const database = api.app.get(Database);
    await database.execute("UPDATE jobs SET disabled = TRUE WHERE name = 'off'");
    await database.execute("UPDATE jobs SET name = 'new', nameKey = 'new' WHERE name = 'old'");

    await api.post('/queue/resume', {}).expect(204);
    await api.ended(renamed);
    expect(jenkins.executions.map(({ job }) => job)).toEqual(['new']);
    expect(await api.read(`/builds/${off.id}`)).toMatchObject({ status: 'queued', attempts: [] });
  });

  it('uses a slot again whose end it did not hear of', async () => {
    const api = await startScheduler();
    await api.addController('one', { executors: 1 });
    await api.saveJob('job', freestyle('true', CONCURRENT));
    silence(api, 'build.ended');
    const [, last] = [await api.submit('job'), await api.submit('job')];
    expect(await api.ended(last)).toMatchObject({ status: 'succeeded' });
  });
});

it('an instance that does not lead has the lanes ready', async () => {
  const { api } = await crowded();
  const other = await startScheduler(api.environment);
  await until(() => [...other.app.get(LaneHeadCache).all()].length === 300);
  expect(keysIn(other.app.get(LaneHeadCache).all())).toEqual(keysIn(await api.app.get(LaneReader).read()));
});
