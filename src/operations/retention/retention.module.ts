import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { FilesModule } from '../../builds/files/files.module';
import { BuildRecordsModule } from '../../builds/history/build-records.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { LogsModule } from '../../builds/logs/logs.module';
import { WebhooksModule } from '../../callbacks/webhooks/webhooks.module';
import { MaintenanceModule } from '../maintenance/maintenance.module';
import { BuildRetention } from './build-retention';
import { RetentionLoop } from './retention-loop';
import { RetentionQueries } from './retention.queries';
import { UploadRetention } from './upload-retention';

/** Deletes builds, logs, uploads, deliveries, operations and audit entries by their age. */
@Module({
  imports: [
    ArtifactsModule,
    BuildRecordsModule,
    BuildsModule,
    FilesModule,
    LogsModule,
    MaintenanceModule,
    WebhooksModule,
  ],
  providers: [BuildRetention, RetentionLoop, RetentionQueries, UploadRetention],
})
export class RetentionModule {}
