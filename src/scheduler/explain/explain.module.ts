import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { QueueModule } from '../../queue/queue.module';
import { LocksModule } from '../locks/locks.module';
import { SnapshotModule } from '../snapshot/snapshot.module';
import { Forecaster } from './forecaster';
import { NoFitAlerts } from './no-fit.alerts';
import { WaitExplainer } from './wait-explainer';

/** Says why builds wait and when they should start, on any instance. */
@Module({
  imports: [BuildsModule, FleetModule, LocksModule, QueueModule, SnapshotModule],
  providers: [Forecaster, NoFitAlerts, WaitExplainer],
  exports: [Forecaster, WaitExplainer],
})
export class ExplainModule {}
