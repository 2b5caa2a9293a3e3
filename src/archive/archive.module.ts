import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { LogsApi } from './archive.api';
import { ArtifactListsService } from './artifact-lists';
import { ArtifactStore } from './artifact-store';
import { ArtifactsService } from './artifacts';
import { ArtifactsApi } from './artifacts.api';
import { ArtifactTransferTask } from './copier';
import { ArtifactTransfersRepository } from './copy-ledger';
import { TransferRequests } from './copy-requests';
import { TransferAlerts } from './copy.alerts';
import { DiscardRulesService } from './discard-rules';
import { ArtifactDiscarder } from './discarder';
import { DiscardPolicy } from './discards';
import { ExecutionAccess } from './executions';
import { FormerCopyRemover } from './former-copies';
import { KeepChecksRepository } from './keep-checks';
import { KeepLogSetter } from './keep-log-setter';
import { KeepApi } from './keep.api';
import { LogPollRate } from './log-pace';
import { LogReader } from './log-reader';
import { LogWriter } from './log-writer';
import { StoreMarker } from './store-marker';
import { StoreMismatchAlerts } from './store-mismatch.alerts';
import { StoreApi } from './store.api';
import { UnstoredArtifacts } from './unstored-artifacts';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule],
  controllers: [LogsApi, ArtifactsApi, KeepApi, StoreApi],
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
    LogPollRate,
    LogReader,
    LogWriter,
    StoreMarker,
    StoreMismatchAlerts,
    UnstoredArtifacts,
  ],
  exports: [
    ArtifactListsService,
    ArtifactsService,
    ArtifactStore,
    TransferRequests,
    DiscardRulesService,
    ExecutionAccess,
    FormerCopyRemover,
    KeepChecksRepository,
    LogPollRate,
    LogReader,
    LogWriter,
    UnstoredArtifacts,
  ],
})
export class ArtifactsModule {}
