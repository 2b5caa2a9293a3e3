import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { HealthModule } from '../monitor/monitor.module';
import { QueueModule } from '../queue/queue.module';
import { PlacementCommitter } from './booking';
import { Dispatcher } from './dispatcher';
import { WaitExplainer } from './explainer';
import { Forecaster } from './forecaster';
import { NoFitAlerts } from './no-fit.alerts';
import { SlotUsageReader } from './occupancy';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, HealthModule, QueueModule],
  providers: [PlacementCommitter, Dispatcher, WaitExplainer, Forecaster, NoFitAlerts, SlotUsageReader],
  exports: [WaitExplainer, Forecaster],
})
export class SchedulerModule {}
