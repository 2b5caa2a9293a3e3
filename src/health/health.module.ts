import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { PollSchedule } from './poll-schedule';
import { ControllerOutageAlerts } from './controller-outage.alerts';

@Module({ imports: [FleetModule], providers: [PollSchedule, ControllerOutageAlerts], exports: [PollSchedule] })
export class HealthModule {}
