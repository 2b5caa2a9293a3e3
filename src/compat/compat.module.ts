import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { DashboardModule } from '../dashboard/dashboard.module';
import { FleetModule } from '../fleet/fleet.module';
import { GuardsModule } from '../gateway/guards/guards.module';
import { IntakeModule } from '../intake/intake.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { ConsoleReader } from './console';
import { JenkinsComputersApi } from './fleet.api';
import { ItemEditor } from './item-editor';
import { ItemTree } from './items';
import { JenkinsItemsApi } from './items.api';
import { JenkinsHeadersHook } from './preface';
import { JenkinsQueueApi } from './queue.api';
import { AnswerLoaderFactory } from './readers';
import { JenkinsRootApi } from './root.api';
import { RunQueries } from './runs';
import { JenkinsRunsApi } from './runs.api';
import { TriggerAuthorizer } from './trigger-tokens';
import { JenkinsTriggerApi } from './trigger.api';

@Module({
  imports: [
    ArtifactsModule,
    BuildsModule,
    DashboardModule,
    FleetModule,
    GuardsModule,
    IntakeModule,
    JobsModule,
    QueueModule,
  ],
  controllers: [
    JenkinsItemsApi,
    JenkinsComputersApi,
    JenkinsQueueApi,
    JenkinsRootApi,
    JenkinsRunsApi,
    JenkinsTriggerApi,
  ],
  providers: [
    ConsoleReader,
    ItemEditor,
    ItemTree,
    JenkinsHeadersHook,
    AnswerLoaderFactory,
    RunQueries,
    TriggerAuthorizer,
  ],
})
export class JenkinsApiModule {}
