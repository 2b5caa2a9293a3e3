import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { LocksModule } from '../locks/locks.module';
import { FleetSnapshotReader } from './fleet-snapshot-reader';
import { SlotUsageReader } from './slot-usage-reader';
import { SlotUsageQueries } from './slot-usage.queries';

/** The fleet and its waiting builds as the placement rules see them. */
@Module({
  imports: [FleetModule, JobsModule, LocksModule, QueueModule],
  providers: [FleetSnapshotReader, SlotUsageQueries, SlotUsageReader],
  exports: [FleetSnapshotReader, SlotUsageReader],
})
export class SnapshotModule {}
