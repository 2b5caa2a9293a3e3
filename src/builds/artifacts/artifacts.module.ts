import { Module } from '@nestjs/common';
import { BuildsModule } from '../lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { ArtifactListsService } from './artifact-lists.service';
import { ArtifactStore } from './store/artifact-store';
import { ArtifactsService } from './artifacts.service';
import { ArtifactsApi } from './artifacts.api';
import { ArtifactTransferTask } from './transfer/artifact-transfer.task';
import { ArtifactTransfersRepository } from './records/artifact-transfers.repository';
import { TransferRequests } from './transfer/transfer-requests';
import { TransferAlerts } from './transfer/transfer.alerts';
import { DiscardRulesService } from './discarding/discard-rules.service';
import { ArtifactDiscarder } from './discarding/artifact-discarder';
import { DiscardPolicy } from './discarding/discard-policy';
import { ExecutionAccess } from './records/execution-access';
import { FormerCopyRemover } from './former-copy-remover';
import { KeepChecksRepository } from './discarding/keep-checks.repository';
import { KeepLogSetter } from './discarding/keep-log-setter';
import { KeepApi } from './discarding/keep.api';
import { StoreMarker } from './store/store-marker';
import { StoreMismatchAlerts } from './store/store-mismatch.alerts';
import { StoreApi } from './store/store.api';
import { UnstoredArtifacts } from './unstored-artifacts';
import { LogsModule } from '../logs/logs.module';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, LogsModule],
  controllers: [ArtifactsApi, KeepApi, StoreApi],
  providers: [
    ArtifactListsService,
    ArtifactsService,
    ArtifactStore,
    ArtifactTransferTask,
    TransferAlerts,
    ArtifactTransfersRepository,
    TransferRequests,
    ArtifactDiscarder,
    DiscardRulesService,
    DiscardPolicy,
    ExecutionAccess,
    FormerCopyRemover,
    KeepChecksRepository,
    KeepLogSetter,
    StoreMarker,
    StoreMismatchAlerts,
    UnstoredArtifacts,
  ],
  exports: [
    LogsModule,
    ArtifactTransfersRepository,
    ArtifactListsService,
    ArtifactsService,
    ArtifactStore,
    TransferRequests,
    DiscardRulesService,
    ExecutionAccess,
    FormerCopyRemover,
    KeepChecksRepository,
    UnstoredArtifacts,
  ],
})
export class ArtifactsModule {}
