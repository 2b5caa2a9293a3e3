import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/lifecycle/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { HealthModule } from '../health/health.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { Dispatcher } from './dispatch/dispatcher';
import { PlacementCommitter } from './dispatch/placement-committer';
import { Forecaster } from './explain/forecaster';
import { NoFitAlerts } from './explain/no-fit.alerts';
import { WaitExplainer } from './explain/wait-explainer';
import { FleetSnapshotReader } from './snapshot/fleet-snapshot-reader';
import { SlotUsageReader } from './snapshot/slot-usage-reader';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, HealthModule, QueueModule],
  providers: [
    FleetSnapshotReader,
    PlacementCommitter,
    Dispatcher,
    WaitExplainer,
    Forecaster,
    NoFitAlerts,
    SlotUsageReader,
  ],
  exports: [FleetSnapshotReader, WaitExplainer, Forecaster],
})
export class SchedulerModule {}
