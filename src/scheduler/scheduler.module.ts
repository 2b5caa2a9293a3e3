import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { MonitorModule } from '../monitor/monitor.module';
import { QueueModule } from '../queue/queue.module';
import { Booking } from './booking';
import { Dispatcher } from './dispatcher';
import { Explainer } from './explainer';
import { Forecaster } from './forecaster';
import { NoFitAlerts } from './no-fit.alerts';
import { Occupancy } from './occupancy';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, MonitorModule, QueueModule],
  providers: [Booking, Dispatcher, Explainer, Forecaster, NoFitAlerts, Occupancy],
  exports: [Explainer, Forecaster],
})
export class SchedulerModule {}
