import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { WebhooksModule } from '../callbacks/callbacks.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { SchedulerModule } from '../scheduler/scheduler.module';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { SubmissionWriter } from './acceptance';
import { BacklogLimiter } from './admission';
import { BuildResponses } from './build-answers';
import { BuildsApi } from './builds.api';
import { BulkCanceller } from './bulk-cancel';
import { SubmissionBatcher } from './group-commit';
import { InputStepsService } from './inputs';
import { InputsApi } from './inputs.api';
import { BuildsService } from './intake';
import { PausesApi } from './pauses.api';
import { QueueApi } from './queue.api';
import { SchedulingApi } from './scheduling.api';
import { WhyApi } from './why.api';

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
