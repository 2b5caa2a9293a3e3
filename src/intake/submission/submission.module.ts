import { Module } from '@nestjs/common';
import { FilesModule } from '../../builds/files/files.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { WebhooksModule } from '../../callbacks/webhooks/webhooks.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { FlowControlModule } from '../flow-control/flow-control.module';
import { BuildStatusModule } from '../status/build-status.module';
import { BuildsApi } from './builds.api';
import { BuildsService } from './builds.service';
import { BulkCancelQueries } from './bulk-cancel.queries';
import { BulkCanceller } from './bulk-canceller';
import { SubmissionBatcher } from './submission-batcher';
import { SubmissionWriter } from './submission-writer';

/** Accepts builds, and lets callers cancel, prioritize and settle them. */
@Module({
  imports: [
    BuildsModule,
    BuildStatusModule,
    FilesModule,
    FleetModule,
    FlowControlModule,
    JobsModule,
    QueueModule,
    WebhooksModule,
  ],
  controllers: [BuildsApi],
  providers: [BuildsService, BulkCanceller, BulkCancelQueries, SubmissionBatcher, SubmissionWriter],
  exports: [BuildsService, SubmissionWriter],
})
export class SubmissionModule {}
