import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { LocksModule } from '../locks/locks.module';
import { RelatedJobsReader } from '../related-jobs/related-jobs-reader';
import { RelatedJobsQueries } from '../related-jobs/related-jobs.queries';
import { FleetSnapshotReader } from './fleet-snapshot-reader';
import { SlotUsageReader } from './slot-usage-reader';
import { SlotUsageQueries } from './slot-usage.queries';

/** The fleet and its waiting builds as the placement rules see them. */
@Module({
  imports: [FleetModule, JobsModule, LocksModule, QueueModule],
  providers: [FleetSnapshotReader, RelatedJobsQueries, RelatedJobsReader, SlotUsageQueries, SlotUsageReader],
  exports: [FleetSnapshotReader, RelatedJobsReader, SlotUsageReader],
})
export class SnapshotModule {}
