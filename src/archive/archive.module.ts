import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { ArchiveApi } from './archive.api';
import { ArtifactLists } from './artifact-lists';
import { ArtifactStore } from './artifact-store';
import { Artifacts } from './artifacts';
import { ArtifactsApi } from './artifacts.api';
import { Copier } from './copier';
import { CopyLedger } from './copy-ledger';
import { CopyRequests } from './copy-requests';
import { CopyAlerts } from './copy.alerts';
import { DiscardRules } from './discard-rules';
import { Discarder } from './discarder';
import { Discards } from './discards';
import { Executions } from './executions';
import { FormerCopies } from './former-copies';
import { KeepChecks } from './keep-checks';
import { KeepLogSetter } from './keep-log-setter';
import { KeepApi } from './keep.api';
import { LogPace } from './log-pace';
import { LogReader } from './log-reader';
import { LogWriter } from './log-writer';
import { StoreMarker } from './store-marker';
import { StoreMismatchAlerts } from './store-mismatch.alerts';
import { StoreApi } from './store.api';
import { UnstoredArtifacts } from './unstored-artifacts';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule],
  controllers: [ArchiveApi, ArtifactsApi, KeepApi, StoreApi],
  providers: [
    ArtifactLists,
    Artifacts,
    ArtifactStore,
    Copier,
    CopyAlerts,
    CopyLedger,
    CopyRequests,
    Discarder,
    DiscardRules,
    Discards,
    Executions,
    FormerCopies,
    KeepChecks,
    KeepLogSetter,
    LogPace,
    LogReader,
    LogWriter,
    StoreMarker,
    StoreMismatchAlerts,
    UnstoredArtifacts,
  ],
  exports: [
    ArtifactLists,
    Artifacts,
    ArtifactStore,
    CopyRequests,
    DiscardRules,
    Executions,
    FormerCopies,
    KeepChecks,
    LogPace,
    LogReader,
    LogWriter,
    UnstoredArtifacts,
  ],
})
export class ArchiveModule {}
