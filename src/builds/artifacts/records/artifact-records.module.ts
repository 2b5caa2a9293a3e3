import { Module } from '@nestjs/common';
import { FleetModule } from '../../../fleet/fleet.module';
import { BuildsModule } from '../../lifecycle/builds.module';
import { ArtifactListsRepository } from './artifact-lists.repository';
import { ArtifactTransfersRepository } from './artifact-transfers.repository';
import { ExecutionAccess } from './execution-access';
import { KeepChecksRepository } from './keep-checks.repository';

/** What the database records about artifacts, and the way to the executions that have them. */
@Module({
  imports: [BuildsModule, FleetModule],
  providers: [ArtifactListsRepository, ArtifactTransfersRepository, ExecutionAccess, KeepChecksRepository],
  exports: [ArtifactListsRepository, ArtifactTransfersRepository, ExecutionAccess, KeepChecksRepository],
})
export class ArtifactRecordsModule {}
