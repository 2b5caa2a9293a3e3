import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { BuildsModule } from '../lifecycle/builds.module';
import { ArtifactListsService } from './artifact-lists.service';
import { ArtifactsApi } from './artifacts.api';
import { ArtifactsQueries } from './artifacts.queries';
import { ArtifactsService } from './artifacts.service';
import { DiscardingModule } from './discarding/discarding.module';
import { FormerCopyRemover } from './former-copy-remover';
import { ArtifactRecordsModule } from './records/artifact-records.module';
import { ArtifactStoreModule } from './store/artifact-store.module';
import { TransferModule } from './transfer/transfer.module';
import { UnstoredArtifacts } from './unstored-artifacts';

/** Builds' artifacts and their routes. It passes on what its submodules export. */
@Module({
  imports: [
    ArtifactRecordsModule,
    ArtifactStoreModule,
    BuildsModule,
    DiscardingModule,
    FleetModule,
    JobsModule,
    TransferModule,
  ],
  controllers: [ArtifactsApi],
  providers: [ArtifactListsService, ArtifactsQueries, ArtifactsService, FormerCopyRemover, UnstoredArtifacts],
  exports: [
    ArtifactListsService,
    ArtifactRecordsModule,
    ArtifactsService,
    ArtifactStoreModule,
    DiscardingModule,
    FormerCopyRemover,
    TransferModule,
    UnstoredArtifacts,
  ],
})
export class ArtifactsModule {}
