import { setTimeout as delay } from 'node:timers/promises';
import { SchedulerRegistry } from '@nestjs/schedule';
import { FleetService } from '../../src/fleet/controllers/fleet.service';
import { ControllerPoller } from '../../src/health/controller-poller';
import { REGULAR_POLLS } from '../../src/health/fleet-poller';
import { PollSchedule } from '../../src/health/poll-schedule';
import { onCleanup } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { startScheduler } from '../support/scheduler';
import { until } from '../support/until';

it('sends the regular polls from the cron job, and those that are brought forward without it', async () => {
  const poll = jest.spyOn(ControllerPoller.prototype, 'poll');
  onCleanup(() => poll.mockRestore());
  const api = await startScheduler();
  const jenkins = await api.addController('one');
  await api.saveJob('job', freestyle('sleep 600'));
  await api.running(await api.submit('job'));
  const { id } = await api.app.get(FleetService).readByName('one');
  const cronJob = api.app.get(SchedulerRegistry).getCronJob(REGULAR_POLLS);

  poll.mockClear();
  await until(() => poll.mock.calls.length >= 2);

  await cronJob.stop();
  // The last round's poll may be waiting for the one before it.
  await delay(1000);
  poll.mockClear();
  await delay(2500);
  expect(poll).not.toHaveBeenCalled();

  api.app.get(PollSchedule).pollSoon(id);
  await until(() => poll.mock.calls.length === 1);
  cronJob.start();
  await until(() => poll.mock.calls.length >= 3);

  // Once a poll has been missed, neither the further polls nor the verdict wait for a round.
  await cronJob.stop();
  await jenkins.crash();
  api.app.get(PollSchedule).pollSoon(id);
  await until(async () => (await api.read('/controllers/one')).state === 'down');
});
