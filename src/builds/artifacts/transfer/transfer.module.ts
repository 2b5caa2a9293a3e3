import { Module } from '@nestjs/common';
import { TasksModule } from '../../../platform/tasks/tasks.module';
import { DiscardingModule } from '../discarding/discarding.module';
import { ArtifactRecordsModule } from '../records/artifact-records.module';
import { ArtifactStoreModule } from '../store/artifact-store.module';
import { ArtifactTransferTask } from './artifact-transfer.task';
import { TransferRequests } from './transfer-requests';
import { TransferRunner } from './transfer-runner';
import { TransferAlerts } from './transfer.alerts';
import { TransferQueries } from './transfer.queries';

/** Brings artifacts from the controllers into the store, as tasks on any instance. */
@Module({
  imports: [ArtifactRecordsModule, ArtifactStoreModule, DiscardingModule, TasksModule],
  providers: [ArtifactTransferTask, TransferAlerts, TransferQueries, TransferRequests, TransferRunner],
  exports: [TransferRequests],
})
export class TransferModule {}
