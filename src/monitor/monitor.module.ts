import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { PollSchedule } from './monitor';
import { ControllerOutageAlerts } from './outages.alerts';

@Module({ imports: [FleetModule], providers: [PollSchedule, ControllerOutageAlerts], exports: [PollSchedule] })
export class HealthModule {}
