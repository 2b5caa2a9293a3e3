import { Database } from '../../src/platform/database/database';
import { Api, bodyOf } from '../support/api';
import { AT_ONCE, FOR_LONG, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

describe('a backlog limit', () => {
  it('holds exactly across instances, for the fleet and for a tenant', async () => {
    const api = await startScheduler();
    const second = await startScheduler(api.environment);
    await api.put('/scheduling', { backlogLimit: 12 }).expect(200);
    const web = await api.as('web', 'admin', { backlogLimit: 5 });
    await web.saveJob('site', sleeper());
    await api.saveJob('job', sleeper());
    await until(async () => (await second.read('/jobs/job/controllers')).waiting);
    const burst = (job: string, tenant: string) =>
      Promise.all(
        Array.from({ length: 20 }, (_, n) => [api, second][n % 2].post('/builds', { job }).set('x-tenant', tenant)),
      );
    for (const [job, tenant, accepted, words] of [
      ['site', 'web', 5, 'The tenant web is at its backlogLimit of 5'],
      ['job', 'default', 7, 'The fleet is at its backlogLimit of 12'],
    ] as const) {
      const refused = (await burst(job, tenant)).filter(({ status }) => status !== 202);
      expect(refused.map(({ status, body, headers }) => [status, body.code, headers['retry-after']])).toEqual(
        Array(20 - accepted).fill([429, 'backlog_full', '60']),
      );
      expect(refused[0].body.detail).toContain(words);
    }
    await web.post('/builds/cancel', { all: true }).expect(200);
    expect(await api.submit('job')).toMatchObject({ number: 8 });
  });

  it('says when the next build should leave the queue, and still answers a repeated request', async () => {
    const api = await startScheduler();
    await api.addController('one', { executors: 1 });
    await api.put('/scheduling', { backlogLimit: 1 }).expect(200);
    await api.saveJob('job', sleeper());
    await api.app.get(Database).execute("INSERT INTO job_durations SELECT id, '500000,700000' FROM jobs");
    await api.running(await api.submit('job', FOR_LONG));
    const submit = (key: string) => api.post('/builds', { job: 'job' }).set('idempotency-key', key);
    const { id } = bodyOf(await submit('first'), 202);
    const seconds = Number((await submit('second').expect(429)).headers['retry-after']);
    expect(seconds).toBeGreaterThan(540);
    expect(seconds).toBeLessThanOrEqual(601);
    expect(bodyOf(await submit('first'), 202).id).toBe(id);
  });
});

describe('a pause', () => {
  it.each([
    ['/queue', 'the fleet', []],
    ['/tenants/web', 'its tenant', ['other']],
    ['/jobs/site', 'its job', ['other', 'sibling']],
  ])('of %s holds back what it names until it ends, under any leader', async (path, subject, unaffected) => {
    const old = await startScheduler();
    const jenkins = await old.addController('one', { executors: 4 });
    const { token } = await old.as('web', 'admin');
    await old.saveJob('other', sleeper());
    for (const job of ['site', 'sibling']) await new Api(old.url, token).saveJob(job, sleeper());
    await old.post(`${path}/pause`, { reason: '<b>迁移</b>' }).set('x-tenant', 'web').expect(204);
    const api = await startScheduler(old.environment);
    await old.stop();
    const web = new Api(api.url, token);
    const held = await web.submit('site', AT_ONCE);
    expect(held.waiting).toEqual({ reason: 'paused', message: `dispatch is paused for ${subject}: <b>迁移</b>` });
    expect((await web.read('/queue/pauses')).items).toMatchObject([{ reason: '<b>迁移</b>' }]);
    for (const job of unaffected) await (job === 'other' ? api : web).run(job, AT_ONCE);
    expect((await web.why(held)).estimate).toMatchObject({ startsAt: null, unknown: held.waiting.message });
    expect(jenkins.executions.map(({ job }) => job)).toEqual(unaffected);
    await api.post(`${path}/resume`).set('x-tenant', 'web').expect(204);
    expect(await web.ended(held)).toMatchObject({ status: 'succeeded' });
    expect((await api.read('/queue/pauses')).items).toEqual([]);
  });

  it('ends without flooding a controller', async () => {
    const api = await startScheduler();
    const jenkins = await api.addController('one', { executors: 50 });
    await api.put('/scheduling', { maxStarting: 3 }).expect(200);
    await api.saveJob('job', sleeper());
    await api.post('/queue/pause').expect(204);
    const builds = [];
    for (let n = 0; n < 7; n++) builds.push(await api.submit('job', FOR_LONG));
    await api.post('/queue/resume').expect(204);
    const placedAt = (await Promise.all(builds.map(api.running))).map((it) => Date.parse(it.attempts[0].createdAt));
    expect(placedAt.slice(3).filter((at, index) => at - placedAt[index] < 1000)).toEqual([]);
    expect(jenkins.executions).toHaveLength(7);
  });
});

describe('cancelling by filter', () => {
  it('takes the builds that match, in the hot window and beyond, and running ones only when told', async () => {
    const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '5' });
    const jenkins = await api.addController('one', { executors: 1 });
    for (const job of ['wrong', 'right']) await api.saveJob(job, sleeper());
    const running = await api.running(await api.submit('wrong', FOR_LONG));
    await Promise.all(Array.from({ length: 120 }, () => api.submit('wrong', FOR_LONG)));
    const right = await api.submit('right', AT_ONCE);
    const cancel = async (body: object) => bodyOf(await api.post('/builds/cancel', body));
    expect((await api.post('/builds/cancel', {}).expect(400)).body.detail).toContain('"all": true');
    await api.post('/builds/cancel', { job: 'worng' }).expect(404);
    expect(await cancel({ job: 'WRONG', dryRun: true })).toEqual({ cancelled: 0, remaining: 120 });
    await until(async () => (await cancel({ job: 'wrong' })).remaining === 0);
    expect((await api.read('/builds?status=queued')).items).toMatchObject([{ id: right.id }]);
    await api.running(running);
    expect(await cancel({ job: 'wrong', status: ['queued', 'running'] })).toEqual({ cancelled: 1, remaining: 0 });
    await api.ended(right);
    expect(jenkins.executions.map(({ result }) => result)).toEqual(['ABORTED', 'SUCCESS']);
  });
});

describe("changing a build's priority", () => {
  it('moves it, in the hot window or beyond, and only while it waits', async () => {
    const api = await startScheduler({ JSCHED_QUEUE_THRESHOLD: '2' });
    const jenkins = await api.addController('one', { executors: 1 });
    await api.saveJob('job', sleeper());
    const running = await api.running(await api.submit('job', FOR_LONG));
    const builds = [];
    for (let n = 0; n < 5; n++) builds.push(await api.submit('job', AT_ONCE));
    await until(async () => (await api.read('/queue')).hot === 2);
    const move = ({ id }, priority: number) => api.post(`/builds/${id}/priority`, { priority });
    expect(bodyOf(await move(builds[4], 9)).priority).toBe(9);
    bodyOf(await move(builds[0], 1));
    bodyOf(await move(builds[1], 0));
    bodyOf(await move(builds[1], 5));
    expect((await move(running, 9).expect(409)).body.code).toBe('not_waiting');
    await api.cancel(running);
    await api.ended(builds[0]);
    expect(jenkins.executions.map(({ number }) => number).join('')).toBe('163452');
  });
});

it('judges a large limit by the builds that wait, however many have passed since the oldest', async () => {
  const api = await startScheduler();
  await api.saveJob('job', sleeper());
  await api.submit('job');
  await api.app.get(Database).execute('ALTER TABLE builds AUTO_INCREMENT = 500000');
  await api.submit('job');
  await api.put('/scheduling', { backlogLimit: 100_000 }).expect(200);
  await api.post('/builds', { job: 'job' }).expect(202);
});
