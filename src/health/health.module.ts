import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { ControllerOutageAlerts } from './controller-outage.alerts';
import { FleetPoller } from './fleet-poller';
import { HealthRecorder } from './health-recorder';
import { OutageQueries } from './outage.queries';
import { PollRunner } from './poll-runner';
import { PollSchedule } from './poll-schedule';
import { SilenceJudge } from './silence-judge';

/** Polls the controllers, and decides which of them are down. */
@Module({
  imports: [FleetModule],
  providers: [
    ControllerOutageAlerts,
    FleetPoller,
    HealthRecorder,
    OutageQueries,
    PollRunner,
    PollSchedule,
    SilenceJudge,
  ],
  exports: [PollSchedule],
})
export class HealthModule {}
