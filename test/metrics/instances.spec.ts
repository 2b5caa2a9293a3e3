import { Database } from '../../src/platform/database/database';
import { Api, bodyOf } from '../support/api';
import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startRelay } from '../support/relay';
import { startScheduler } from '../support/scheduler';
import { newDatabase } from '../support/stores';
import { until } from '../support/until';
import { OF_FLEET, only, scrape, scrapeText, untilScraped } from './scrape';

const ACCEPTED = 'builds_accepted_total{tenant="default"}';
const SUCCEEDED = 'builds_finished_total{tenant="default",status="succeeded"}';
const DELIVERED = 'webhook_tries_total{outcome="delivered"}';

it("counts once across instances, and keeps the fleet's gauges through a failover", async () => {
  const [old, receiver] = await Promise.all([startScheduler(), startReceiver()]);
  await untilScraped(old, { leader: 1, leader_terms_total: 1 });
  const next = await startScheduler(old.environment);
  await next.addController('one', { executors: 1 });
  await next.saveJob('job', sleeper());
  await next.run('job', { ...AT_ONCE, callbackUrl: receiver.url });
  const running = await old.running(await old.submit('job', FOR_LONG));
  const waiting = await next.submit('job', AT_ONCE);
  const ofFleet = {
    'backlog_builds{tenant="default",place="hot"}': 1,
    'controller_slots{controller="one",use="busy"}': 1,
    'controller_state{controller="one",state="up"}': 1,
    webhooks_pending: 0,
  };
  const [before, other] = [await untilScraped(old, ofFleet), await untilScraped(next, ofFleet)];
  expect(before).toMatchObject({ [ACCEPTED]: 1, [SUCCEEDED]: 1, build_wait_seconds_count: 2, leader: 1 });
  expect(other).toMatchObject({ [ACCEPTED]: 2, [SUCCEEDED]: 0, build_wait_seconds_count: 0, leader: 0 });
  expect(before[DELIVERED] + other[DELIVERED]).toBe(2);

  const backlogs = new Set<number>();
  const stopped = old.stop();
  await until(async () => {
    const samples = await scrape(next);
    backlogs.add(Object.values(only(samples, /^backlog_builds/)).reduce((sum, builds) => sum + builds, 0));
    return samples.leader === 1;
  });
  await stopped;
  expect([...backlogs]).toEqual([1]);
  await untilScraped(next, { ...ofFleet, leader_terms_total: 1 });
  await next.cancel(running);
  await next.ended(waiting);
  expect(await scrape(next)).toMatchObject({ [ACCEPTED]: 2, [SUCCEEDED]: 1, build_wait_seconds_count: 1 });
});

describe.each(['refusing', 'frozen'] as const)('a store that is %s', (mode) => {
  it('costs a scrape nothing if it is Redis', async () => {
    const relay = await startRelay(process.env.TEST_REDIS_URL);
    const api = await startScheduler({ REDIS_URL: relay.url, JSCHED_RATE_LIMIT: '10000' });
    await api.saveJob('job', sleeper());
    relay.set(mode);
    await api.submit('job', AT_ONCE);
    const samples = await untilScraped(api, { redis_up: 0, database_up: 1, [ACCEPTED]: 1 });
    expect(samples).toMatchObject({ 'backlog_lanes{tenant="default"}': 1, 'collector_up{collector="fleet"}': 1 });
    relay.set('open');
    await untilScraped(api, { redis_up: 1 });
  });

  it("costs it the fleet's gauges if it is the database", async () => {
    const relay = await startRelay(await newDatabase());
    const api = await startScheduler({ DATABASE_URL: relay.url });
    await api.saveJob('job', sleeper());
    await api.submit('job', AT_ONCE);
    const viewer = await api.as('default', 'viewer');
    await untilScraped(viewer, { database_up: 1, 'collector_up{collector="backlog"}': 1, webhooks_pending: 0 });
    relay.set(mode);
    // The token must have left the gateway's cache, or the scrape would be answered without `KnownScrapers`.
    await until(async () => (await viewer.get('/me')).status === 503);
    await api.post('/builds', { job: 'job' }).expect(503);
    const samples = await untilScraped(viewer, {
      database_up: 0,
      redis_up: 1,
      leader: 0,
      [ACCEPTED]: 1,
      'builds_refused_total{reason="unavailable"}': 1,
      'collector_up{collector="backlog"}': 0,
    });
    expect(only(samples, OF_FLEET)).toEqual({});
    expect(await scrapeText(api)).toMatch(/^process_resident_memory_bytes \d+$/m);
    relay.set('open');
    await untilScraped(viewer, { database_up: 1, 'backlog_lanes{tenant="default"}': 1 });
  });
});

it('lets in no other token while the database is unavailable', async () => {
  const relay = await startRelay(await newDatabase());
  const api = await startScheduler({ DATABASE_URL: relay.url });
  const [revoked, unused] = [await api.as('default', 'viewer'), await api.as('default', 'admin')];
  const foreign = await api.as('web', 'viewer');
  const brief = bodyOf(await api.post('/tokens', { name: 'brief', role: 'viewer', expiresIn: 3600 }), 201);
  const expired = new Api(api.url, brief.token);
  await scrape(revoked);
  await api.delete(`/tokens/${(await revoked.read('/me')).tokenId}`).expect(200);
  await scrape(expired);
  await api.app.get(Database).execute('UPDATE tokens SET expiresAt = createdAt WHERE id = ?', [brief.id]);
  await until(async () => (await expired.get('/metrics')).status === 401);
  await foreign.get('/metrics').expect(403);
  relay.set('refusing');
  for (const caller of [foreign, expired, revoked, unused, new Api(api.url, 'unknown')]) {
    await until(async () => (await caller.get('/me')).status === 503);
    expect((await caller.get('/metrics')).status).toBe(503);
  }
});
