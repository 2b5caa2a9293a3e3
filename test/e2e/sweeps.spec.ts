import { SchedulerRegistry } from '@nestjs/schedule';
import { Loops } from '../../src/platform/loops/loops';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

/** Adds a loop to the instance, and counts its runs. */
function countRuns(api, everyMs: number) {
  const counter = { runs: 0 };
  api.app.get(Loops).onEveryInstance({ name: `counting ${everyMs}`, everyMs }, async () => counter.runs++);
  return counter;
}

afterEach(() => jest.restoreAllMocks());

it('the cron job runs the sweeps that are due, and no others', async () => {
  const api = await startScheduler();
  const job = api.app.get(SchedulerRegistry).getCronJob('sweeps');
  await until(() => job.isActive);
  await job.stop();
  const [often, seldom, timer] = [1000, 600_000, 400].map((everyMs) => countRuns(api, everyMs));
  await until(() => timer.runs >= 4);
  expect(often.runs).toBe(0);
  job.start();
  await until(() => often.runs >= 2);
  expect(seldom.runs).toBe(0);
});

it('sweeps go on when the wall clock is set back by an hour', async () => {
  const api = await startScheduler();
  const counters = [1000, 2000].map((everyMs) => countRuns(api, everyMs));
  const realNow = Date.now;
  jest.spyOn(Date, 'now').mockImplementation(() => realNow() - 3_600_000);
  await until(() => counters.every(({ runs }) => runs >= 2));
  expect(api.app.get(SchedulerRegistry).getCronJob('sweeps').nextDate().toMillis()).toBeLessThan(realNow() - 3_500_000);
});

it('a cron job whose next tick is already past prints nothing', async () => {
  const api = await startScheduler();
  const warn = jest.spyOn(console, 'warn');
  const jobs = [...api.app.get(SchedulerRegistry).getCronJobs().values()];
  expect(jobs).toHaveLength(2);
  for (const job of jobs) {
    await job.stop();
    jest.spyOn(job.cronTime, 'sendAt').mockReturnValueOnce(job.nextDate().minus({ seconds: 5 }));
    job.start();
  }
  expect(warn).not.toHaveBeenCalled();
});
