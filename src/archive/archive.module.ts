import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { ArchiveApi } from './archive.api';
import { ArtifactLists } from './artifact-lists';
import { ArtifactStore } from './artifact-store';
import { Artifacts } from './artifacts';
import { ArtifactsApi } from './artifacts.api';
import { Copier } from './copier';
import { CopyLedger } from './copy-ledger';
import { CopyRequests } from './copy-requests';
import { CopyAlerts } from './copy.alerts';
import { Executions } from './executions';
import { LogPace } from './log-pace';
import { LogReader } from './log-reader';
import { LogWriter } from './log-writer';

@Module({
  imports: [BuildsModule, FleetModule],
  controllers: [ArchiveApi, ArtifactsApi],
  providers: [
    ArtifactLists,
    Artifacts,
    ArtifactStore,
    Copier,
    CopyAlerts,
    CopyLedger,
    CopyRequests,
    Executions,
    LogPace,
    LogReader,
    LogWriter,
  ],
  exports: [ArtifactLists, Artifacts, ArtifactStore, CopyRequests, Executions, LogPace, LogReader, LogWriter],
})
export class ArchiveModule {}
