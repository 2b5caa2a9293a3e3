import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { ControllerOutageAlerts } from './controller-outage.alerts';
import { PollSchedule } from './poll-schedule';

@Module({ imports: [FleetModule], providers: [PollSchedule, ControllerOutageAlerts], exports: [PollSchedule] })
export class HealthModule {}
