import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../builds/artifacts/artifacts.module';
import { BuildsModule } from '../builds/lifecycle/builds.module';
import { WebhooksModule } from '../callbacks/webhooks/webhooks.module';
import { FleetModule } from '../fleet/fleet.module';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { SchedulerModule } from '../scheduler/scheduler.module';
import { BacklogLimiter } from './flow-control/backlog-limiter';
import { PausesApi } from './flow-control/pauses.api';
import { SchedulingApi } from './flow-control/scheduling.api';
import { InputStepsService } from './input-steps/input-steps.service';
import { InputsApi } from './input-steps/inputs.api';
import { BuildResponses } from './status/build-responses';
import { QueueApi } from './status/queue.api';
import { WhyApi } from './status/why.api';
import { BuildsApi } from './submission/builds.api';
import { BuildsService } from './submission/builds.service';
import { BulkCanceller } from './submission/bulk-canceller';
import { SubmissionBatcher } from './submission/submission-batcher';
import { SubmissionWriter } from './submission/submission-writer';

@Module({
  imports: [
    ArtifactsModule,
    BuildsModule,
    WebhooksModule,
    FleetModule,
    JobsModule,
    QueueModule,
    SchedulerModule,
    TenantsModule,
  ],
  controllers: [BuildsApi, InputsApi, PausesApi, QueueApi, SchedulingApi, WhyApi],
  providers: [
    SubmissionWriter,
    BacklogLimiter,
    BuildResponses,
    BulkCanceller,
    SubmissionBatcher,
    InputStepsService,
    BuildsService,
  ],
  exports: [SubmissionWriter, BuildResponses, BuildsService],
})
export class IntakeModule {}
