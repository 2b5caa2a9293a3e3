import { Database } from '../../src/platform/database/database';
import { bodyOf } from '../support/api';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { only, scrape, untilScraped } from './scrape';

const secondsBetween = (from: string, to: string) => (Date.parse(to) - Date.parse(from)) / 1000;

it('starts every counter at 0', async () => {
  const api = await startScheduler();
  await api.as('web', 'viewer');
  const counters = only(await scrape(api), /^(builds|reruns|webhook)_.*total|^(build_wait|dispatch)_seconds_count/);
  expect(new Set(Object.values(counters))).toEqual(new Set([0]));
  expect(Object.keys(counters)).toEqual(
    expect.arrayContaining([
      'builds_accepted_total{tenant="web"}',
      'builds_finished_total{tenant="web",status="lost"}',
      'builds_refused_total{reason="backlog_full"}',
      'reruns_total{cause="lost"}',
      'webhook_tries_total{outcome="given_up"}',
      'build_wait_seconds_count',
    ]),
  );
});

it('follows builds from the backlog to their ends', async () => {
  const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '2' });
  await api.addController('one', { executors: 1 });
  const web = await api.as('web', 'admin');
  await api.saveJob('long', sleeper());
  await web.saveJob('fails', freestyle('exit 1'));
  const first = await api.running(await api.submit('long', FOR_LONG));
  const waiting = [await web.submit('fails'), await web.submit('fails'), await web.submit('fails', { priority: 1 })];
  const queued = await untilScraped(api, {
    'builds_accepted_total{tenant="default"}': 1,
    'builds_accepted_total{tenant="web"}': 3,
    'backlog_builds{tenant="web",place="hot"}': 2,
    'backlog_builds{tenant="web",place="spilled"}': 1,
    'backlog_builds{tenant="default",place="hot"}': 0,
    'backlog_lanes{tenant="web"}': 2,
    'controller_slots{controller="one",use="busy"}': 1,
    'controller_slots{controller="one",use="free"}': 0,
    'controller_state{controller="one",state="up"}': 1,
    build_wait_seconds_count: 1,
  });
  await api.cancel(first);
  const builds = [first, ...(await Promise.all(waiting.map(web.ended)))];
  const age = queued['backlog_oldest_age_seconds{tenant="web"}'];
  expect(age).toBeGreaterThan(secondsBetween(builds[1].createdAt, builds[3].createdAt));
  expect(age).toBeLessThan(secondsBetween(builds[1].createdAt, builds[1].startedAt));

  const sum = (from: (build) => string) => builds.reduce((all, it) => all + secondsBetween(from(it), it.startedAt), 0);
  const ended = await untilScraped(api, {
    'builds_finished_total{tenant="default",status="aborted"}': 1,
    'builds_finished_total{tenant="web",status="failed"}': 3,
    'backlog_lanes{tenant="web"}': 0,
    'backlog_oldest_age_seconds{tenant="web"}': 0,
    'controller_slots{controller="one",use="free"}': 1,
    build_wait_seconds_count: 4,
    dispatch_seconds_count: 4,
  });
  expect(ended.build_wait_seconds_sum).toBeCloseTo(
    sum(({ createdAt }) => createdAt),
    6,
  );
  expect(ended.dispatch_seconds_sum).toBeCloseTo(
    sum(({ attempts }) => attempts[0].createdAt),
    6,
  );
  expect(ended.dispatch_round_seconds_count).toBeGreaterThanOrEqual(4);
});

it('counts refusals by reason, and a repeated submission once', async () => {
  const api = await startScheduler();
  const [web, viewer] = [await api.as('web', 'admin', { backlogLimit: 1 }), await api.as('default', 'viewer')];
  await web.saveJob('job', freestyle('true'));
  const submit = () => web.post('/builds', { job: 'job' }).set('idempotency-key', 'once');
  const { id } = bodyOf(await submit(), 202);
  expect((await submit()).body.id).toBe(id);
  await web.post('/builds', { job: 'job' }).expect(429);
  await web.post(`/builds/${id}/rebuild`).expect(429);
  await web.post('/builds', { job: 'none' }).expect(404);
  await web.post('/builds', '{').type('json').expect(400);
  await web.post('/builds', { job: 'job', priority: 'high' }).expect(400);
  await viewer.post('/builds', { job: 'job' }).expect(403);
  await web.get('/builds?limit=0').expect(400);
  expect(only(await scrape(viewer), /^builds_(accepted|refused)/)).toEqual({
    'builds_accepted_total{tenant="default"}': 0,
    'builds_accepted_total{tenant="web"}': 1,
    'builds_refused_total{reason="backlog_full"}': 2,
    'builds_refused_total{reason="invalid"}': 3,
    'builds_refused_total{reason="not_allowed"}': 1,
    'builds_refused_total{reason="rate_limited"}': 0,
    'builds_refused_total{reason="unavailable"}': 0,
  });
});

it("shows a controller's loss, the rerun, and the build that may not run again", async () => {
  const api = await startScheduler();
  const first = await api.addController('first', { executors: 2 });
  await api.saveJob('again', sleeper());
  await api.saveJob('once', sleeper(), { onLoss: 'never' });
  const again = await api.running(await api.submit('again', FOR_LONG));
  const once = await api.running(await api.submit('once', FOR_LONG));
  await api.addController('quick', { speed: 100_000 });
  await first.crash();
  await api.ended(again);
  await api.post(`/builds/${once.id}/settle`, { as: 'lost' }).expect(200);
  expect(await scrape(api)).toMatchObject({
    'controller_state{controller="first",state="down"}': 1,
    'controller_state{controller="first",state="up"}': 0,
    'controller_slots{controller="first",use="free"}': 0,
    'controller_slots{controller="first",use="unavailable"}': 2,
    'reruns_total{cause="lost"}': 1,
    'builds_finished_total{tenant="default",status="succeeded"}': 1,
    'builds_finished_total{tenant="default",status="lost"}': 1,
    build_wait_seconds_count: 2,
    dispatch_seconds_count: 3,
  });
});

it('follows webhooks until they are taken or given up', async () => {
  const [api, receiver] = await Promise.all([startScheduler({ JSCHED_WEBHOOK_RETRY_MS: '60000' }), startReceiver()]);
  await api.addController('one');
  await api.saveJob('job', sleeper());
  receiver.answer = (response, { body }) => response.writeHead(body.type === 'build.started' ? 500 : 200).end();
  await api.run('job', { ...AT_ONCE, callbackUrl: receiver.url });
  const failing = await untilScraped(api, { 'webhook_tries_total{outcome="failed"}': 1, webhooks_pending: 2 });
  expect(failing.webhooks_oldest_age_seconds).toBeGreaterThan(0);

  const lastTry = 'UPDATE deliveries SET tries = 35, dueAt = createdAt WHERE lastError IS NOT NULL';
  await until(() => api.app.get(Database).execute(lastTry).then(Boolean));
  const done = await untilScraped(api, {
    'webhook_tries_total{outcome="failed"}': 1,
    'webhook_tries_total{outcome="given_up"}': 1,
    'webhook_tries_total{outcome="delivered"}': 1,
    webhook_lag_seconds_count: 1,
    webhooks_pending: 0,
    webhooks_oldest_age_seconds: 0,
  });
  expect(done.webhook_lag_seconds_sum).toBeGreaterThan(0);
});

it('drops the series of a removed controller and tenant', async () => {
  const api = await startScheduler();
  await api.addController('gone');
  await api.as('gone', 'viewer');
  await api.post('/controllers/gone/drain').expect(200);
  await untilScraped(api, { 'controller_drained{controller="gone"}': 1, 'builds_accepted_total{tenant="gone"}': 0 });
  await api.delete('/controllers/gone').expect(204);
  await api.delete('/tenants/gone').expect(204);
  expect(only(await scrape(api), /gone/)).toEqual({});
});

it('logs a scrape only if it is refused', async () => {
  const api = await startScheduler();
  await scrape(await api.as('default', 'viewer'));
  await (await api.as('web', 'viewer')).get('/metrics').expect(403);
  const lines = () => api.logs.filter(({ path }) => path === '/metrics');
  await until(() => lines().length > 0);
  expect(lines()).toMatchObject([{ status: 403 }]);
});
