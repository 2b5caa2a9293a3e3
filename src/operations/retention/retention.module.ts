import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildRecordsModule } from '../../builds/history/build-records.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { LogsModule } from '../../builds/logs/logs.module';
import { WebhooksModule } from '../../callbacks/webhooks/webhooks.module';
import { MaintenanceModule } from '../maintenance/maintenance.module';
import { BuildRetention } from './build-retention';
import { RetentionLoop } from './retention-loop';
import { RetentionQueries } from './retention.queries';

/** Deletes builds, logs, deliveries, operations and audit entries by their age. */
@Module({
  imports: [ArtifactsModule, BuildRecordsModule, BuildsModule, LogsModule, MaintenanceModule, WebhooksModule],
  providers: [BuildRetention, RetentionLoop, RetentionQueries],
})
export class RetentionModule {}
