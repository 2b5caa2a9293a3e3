import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../../builds/artifacts/artifacts.module';
import { BuildsModule } from '../../../builds/lifecycle/builds.module';
import { FleetModule } from '../../../fleet/fleet.module';
import { InventoryModule } from '../inventory/inventory.module';
import { DiskCleaner } from './disk-cleaner';
import { DiskCleanupQueries } from './disk-cleanup.queries';
import { ExecutionFilter } from './execution-filter';

/** Frees space on controllers, by removing workspaces, old executions and the copies of deleted jobs. */
@Module({
  imports: [ArtifactsModule, BuildsModule, FleetModule, InventoryModule],
  providers: [DiskCleaner, DiskCleanupQueries, ExecutionFilter],
  exports: [DiskCleaner, ExecutionFilter],
})
export class DiskCleanupModule {}
