import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { FilesModule } from '../../builds/files/files.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { LogsModule } from '../../builds/logs/logs.module';
import { FleetModule } from '../../fleet/fleet.module';
import { GuardsModule } from '../../gateway/guards/guards.module';
import { DashboardModule } from '../../insight/dashboard/dashboard.module';
import { IntakeModule } from '../../intake/intake.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { AnswerLoaderFactory } from './answer-loader';
import { JenkinsComputersApi } from './computers.api';
import { ConsoleReader } from './console-reader';
import { FolderRepository } from './folder.repository';
import { ItemEditor } from './item-editor';
import { ItemTree } from './item-tree';
import { ItemQueries } from './item.queries';
import { JenkinsItemsApi } from './items.api';
import { JenkinsHeadersHook } from './jenkins-headers.hook';
import { JenkinsQueueApi } from './queue.api';
import { JenkinsRootApi } from './root.api';
import { RunQueries } from './run.queries';
import { JenkinsRunsApi } from './runs.api';
import { TriggerAuthorizer } from './trigger-authorizer';
import { JenkinsTriggerApi } from './trigger.api';

/** Serves Jenkins' remote API under /jenkins, with the same services as our own API. */
@Module({
  imports: [
    ArtifactsModule,
    BuildsModule,
    DashboardModule,
    FilesModule,
    FleetModule,
    GuardsModule,
    IntakeModule,
    JobsModule,
    LogsModule,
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
    AnswerLoaderFactory,
    ConsoleReader,
    FolderRepository,
    ItemEditor,
    ItemQueries,
    ItemTree,
    JenkinsHeadersHook,
    RunQueries,
    TriggerAuthorizer,
  ],
})
export class JenkinsApiModule {}
