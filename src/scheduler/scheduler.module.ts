import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/lifecycle/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { HealthModule } from '../health/health.module';
import { QueueModule } from '../queue/queue.module';
import { PlacementCommitter } from './dispatch/placement-committer';
import { Dispatcher } from './dispatch/dispatcher';
import { WaitExplainer } from './explain/wait-explainer';
import { Forecaster } from './explain/forecaster';
import { NoFitAlerts } from './explain/no-fit.alerts';
import { SlotUsageReader } from './snapshot/slot-usage-reader';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, HealthModule, QueueModule],
  providers: [PlacementCommitter, Dispatcher, WaitExplainer, Forecaster, NoFitAlerts, SlotUsageReader],
  exports: [WaitExplainer, Forecaster],
})
export class SchedulerModule {}
