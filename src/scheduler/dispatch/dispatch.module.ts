import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { HealthModule } from '../../health/health.module';
import { QueueModule } from '../../queue/queue.module';
import { LocksModule } from '../locks/locks.module';
import { SnapshotModule } from '../snapshot/snapshot.module';
import { Dispatcher } from './dispatcher';
import { PlacementCommitter } from './placement-committer';
import { PlacementQueries } from './placement.queries';

/** The leader's loop that places waiting builds on controllers. */
@Module({
  imports: [BuildsModule, FleetModule, HealthModule, LocksModule, QueueModule, SnapshotModule],
  providers: [Dispatcher, PlacementCommitter, PlacementQueries],
})
export class DispatchModule {}
