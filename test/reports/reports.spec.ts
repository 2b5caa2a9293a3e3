import { ControllerSpan } from '../../src/insight/reports/facts/controller-span.entity';
import { Cli } from '../cli/jsched';
import { AT_ONCE, FOR_LONG, freestyle, sleeper } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { addPastBuilds, databaseOf, DAY, HOUR, pastBuild, reportOf, untilCounted } from './setup';

const NOON = Date.parse('2025-03-10T12:00Z');
const MARCH = { since: '2025-03-01', until: '2025-04-01' };
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

async function withJobs(...names: string[]) {
  const api = await startScheduler();
  await api.addController('one');
  for (const name of names) await api.saveJob(name, freestyle('true'));
  return api;
}

describe('reports', () => {
  it('follow builds as they run, with the loss of a controller and its return', async () => {
    const api = await startScheduler({ JSCHED_DOWN_AFTER_MS: '1000' });
    const one = await api.addController('one', { executors: 2 });
    await api.saveJob('job', sleeper());
    await api.saveJob('odd', sleeper(), { requires: { tools: { gcc: '4' } } });
    await api.submit('odd');
    await api.run('job', AT_ONCE);
    const long = await api.running(await api.submit('job', FOR_LONG));
    await api.addController('two', { executors: 1 });
    await one.crash();
    await api.reaches(long, { status: 'running', attempts: [{ status: 'lost' }, { controller: 'two' }] });
    await until(async () => (await reportOf(api, 'reliability')).total.outages === 1);
    await one.boot();
    await api.controllerIs('one', { state: 'up' });
    await api.cancel(long);

    const bare = await reportOf(api, 'builds');
    expect(bare).toMatchObject({ groupBy: ['day'], total: { builds: 2, succeeded: 1, aborted: 1, successRate: 1 } });
    expect(bare.items).toHaveLength(30);
    const { items } = await reportOf(api, 'reliability');
    expect(items).toMatchObject([
      { controller: 'one', attempts: 2, losses: 1, reruns: 0, warmHits: 1, outages: 1 },
      { controller: 'two', attempts: 1, losses: 0, reruns: 1, warmHits: 0, outages: 0, downSeconds: 0 },
    ]);
    expect(items[0].downSeconds).toBeGreaterThan(0);
    expect((await reportOf(api, 'requirements')).items).toMatchObject([
      { requirement: 'gcc 4', waitingNow: 1, controllers: 0, builds: 0 },
      { requirement: 'any', waitingNow: 0, controllers: 2, slots: 3, builds: 2 },
    ]);
  });

  it('set the slots that were used against those that were there, leaving out downtime', async () => {
    const api = await withJobs('job');
    await addPastBuilds(api, [
      pastBuild('job', NOON + 2 * HOUR, { ms: 2 * HOUR }),
      pastBuild('job', NOON + 4 * HOUR, { ms: HOUR }),
    ]);
    await untilCounted(api);
    const [{ id: controller }] = await databaseOf(api).rows<{ id }>("SELECT id FROM report_names WHERE text = 'one'");
    const span = (from, to, slots) => ({
      controller,
      slots,
      down: slots === 0,
      since: new Date(NOON + from * HOUR),
      until: new Date(NOON + to * HOUR),
    });
    await databaseOf(api).insertMany(ControllerSpan, [span(0, 2, 2), span(2, 3, 0), span(3, 5, 4)]);
    expect((await reportOf(api, 'utilisation', MARCH)).items).toEqual([
      { controller: 'one', busySlotSeconds: 3 * 3600, availableSlotSeconds: 12 * 3600, utilisation: 0.25 },
    ]);
    const hours = await reportOf(api, 'utilisation', {
      since: '2025-03-10 12:00',
      until: '2025-03-10T17:00',
      groupBy: 'hour',
    });
    expect(hours.items.map(({ utilisation }) => utilisation)).toEqual([0.5, 0.5, null, 0.25, 0]);
    expect((await reportOf(api, 'reliability', MARCH)).total).toMatchObject({ outages: 1, downSeconds: 3600 });
  });

  it('name the jobs that are getting slower, but not for chance or for failures', async () => {
    const api = await withJobs('slower', 'steady', 'few', 'failing');
    const series = (job, length, later) =>
      times(length, (day) => pastBuild(job, NOON + day * DAY, day < length / 2 ? { ms: 60_000 } : later));
    await addPastBuilds(api, [
      ...series('slower', 10, { ms: 90_000 }),
      ...series('steady', 10, { ms: 62_000 }),
      ...series('few', 8, { ms: 600_000 }),
      ...series('failing', 10, { ms: 600_000, status: 'failed' }),
    ]);
    expect((await reportOf(api, 'slowing', MARCH)).items).toMatchObject([
      { job: 'slower', builds: 10, earlierMedianSeconds: 60, laterMedianSeconds: 90, slowdown: 1.5 },
    ]);
  });

  it('count each build once while leaders change, and mark a percentile that is approximate', async () => {
    const first = await withJobs('job');
    const second = await startScheduler(first.environment);
    await addPastBuilds(
      first,
      times(2600, (index) => pastBuild('job', NOON + index, { ms: 1000 * (index + 1) })),
    );
    await until(async () => (await databaseOf(first).rows('SELECT id FROM report_blocks')).length > 0);
    await first.stop();
    const seen = new Set();
    await until(async () => {
      seen.add((await reportOf(second, 'builds', MARCH)).total.builds);
      return (await databaseOf(second).rows('SELECT id FROM builds WHERE NOT counted LIMIT 1')).length === 0;
    });
    const { total } = await reportOf(second, 'times', MARCH);
    expect([...seen]).toEqual([2600]);
    expect(total).toMatchObject({ builds: 2600, durationMeanSeconds: 1300.5, approximate: true });
    expect(Math.abs(total.durationMedianSeconds / 1300.5 - 1)).toBeLessThan(0.01);
  });

  it('keep the builds of a job that was deleted and of a controller that was removed', async () => {
    const api = await withJobs('job');
    await api.run('job');
    await api.delete('/jobs/job').expect(204);
    await api.delete('/controllers/one').expect(204);
    const { items } = await reportOf(api, 'builds', { groupBy: 'job,controller', job: 'job', controller: 'one' });
    expect(items).toMatchObject([{ job: 'job', controller: 'one', succeeded: 1 }]);
  });

  it('refuse a question that has no answer, and name the field', async () => {
    const api = await withJobs('job');
    const refused = {
      'since=yesterday': 'since',
      'since=2025-02-30': 'since',
      'since=2025-03-02&until=2025-03-01': 'before until',
      'timeZone=Beijing': 'timeZone',
      'groupBy=day,week': 'only one of',
      'groupBy=colour': 'groupBy',
      'groupBy=hour&since=2020-01-01': 'limit of 2500',
      'job=missing': 'missing',
      'controller=missing': 'missing',
      'tenant=missing': 'missing',
    };
    for (const [query, words] of Object.entries(refused)) {
      const { clientError, body } = await api.get(`/reports/builds?${query}`);
      expect([query, clientError, body.detail]).toEqual([query, true, expect.stringContaining(words)]);
    }
  });

  it('come as CSV in which names stay text, and from the command line', async () => {
    const api = await withJobs('=1+2', '007', '构建, "快"');
    await addPastBuilds(api, [
      pastBuild('=1+2', NOON),
      pastBuild('007', NOON, { status: 'failed' }),
      pastBuild('构建, "快"', NOON + 5 * HOUR),
    ]);
    const path = '/reports/builds?since=2025-03-01&until=2025-04-01&groupBy=day,job&timeZone=Asia/Shanghai';
    const { text } = await api.get(path).accept('text/csv').expect('content-type', 'text/csv; charset=utf-8');
    expect(text.split('\r\n')).toEqual([
      '\uFEFFperiod,tenant,job,builds,succeeded,unstable,failed,aborted,lost,expired,error,successRate',
      "2025-03-10,default,'=1+2,1,1,0,0,0,0,0,0,1",
      "2025-03-10,default,'007,1,0,0,1,0,0,0,0,0",
      '2025-03-11,default,"构建, ""快""",1,1,0,0,0,0,0,0,1',
      '',
    ]);

    const cli = (await Cli.of(api)).with({ TZ: 'Asia/Shanghai' });
    const march = '--since 2025-03-01 --until 2025-04-01';
    expect(await cli.text(`report ${march} -g day,job --csv`)).toBe(text);
    expect(await cli.text(`report FAILING ${march}`)).toMatch(/default +007 +1 +1 +100\.0%\n\(all\) +- +3 +1 +33\.3%/);
    expect(await cli.with({ TZ: '' }).run('report --json')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/"timeZone": ?"UTC"/),
      stderr: expect.stringContaining('add --time-zone'),
    });
    await cli.expectFailure('report costs', 2, 'There are: builds, times');
  });
});
