import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { ControllerOutageAlerts } from './controller-outage.alerts';
import { FleetPoller } from './fleet-poller';
import { HealthRecorder } from './health-recorder';
import { NodeKeeper } from './node-keeper';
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
    NodeKeeper,
    OutageQueries,
    PollRunner,
    PollSchedule,
    SilenceJudge,
  ],
  exports: [PollSchedule],
})
export class HealthModule {}
