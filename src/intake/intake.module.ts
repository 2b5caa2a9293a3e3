import { Module } from '@nestjs/common';
import { ArchiveModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { CallbacksModule } from '../callbacks/callbacks.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { SchedulerModule } from '../scheduler/scheduler.module';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { Acceptance } from './acceptance';
import { Admission } from './admission';
import { BuildAnswers } from './build-answers';
import { BuildsApi } from './builds.api';
import { BulkCancel } from './bulk-cancel';
import { GroupCommit } from './group-commit';
import { Inputs } from './inputs';
import { InputsApi } from './inputs.api';
import { Intake } from './intake';
import { PausesApi } from './pauses.api';
import { QueueApi } from './queue.api';
import { SchedulingApi } from './scheduling.api';
import { WhyApi } from './why.api';

@Module({
  imports: [
    ArchiveModule,
    BuildsModule,
    CallbacksModule,
    FleetModule,
    JobsModule,
    QueueModule,
    SchedulerModule,
    TenantsModule,
  ],
  controllers: [BuildsApi, InputsApi, PausesApi, QueueApi, SchedulingApi, WhyApi],
  providers: [Acceptance, Admission, BuildAnswers, BulkCancel, GroupCommit, Inputs, Intake],
  exports: [Acceptance, BuildAnswers, Intake],
})
export class IntakeModule {}
