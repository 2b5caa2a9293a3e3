import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { ControllerRemovalApi } from './controller-removal.api';
import { ControllerRemover } from './controller-remover';
import { DiskCleanupModule } from './disk-cleanup/disk-cleanup.module';
import { DrainEvictor } from './drain-evictor';
import { InventoryModule } from './inventory/inventory.module';
import { JobNeedsReader } from './job-needs-reader';
import { MaintenanceQueries } from './maintenance.queries';
import { OperationPlanner } from './operation-planner';
import { OperationRunner } from './operation-runner';
import { OperationAlerts } from './operation.alerts';
import { OperationsApi } from './operations.api';
import { OperationsRepository } from './operations.repository';
import { OperationsService } from './operations.service';
import { PluginsModule } from './plugins/plugins.module';
import { StepExecutor } from './step-executor';
import { StepWriter } from './step-writer';
import { SurveyLoop } from './survey-loop';

/** Operations, which restart, upgrade, clean or remove controllers a few at a time. */
@Module({
  imports: [ArtifactsModule, BuildsModule, DiskCleanupModule, FleetModule, InventoryModule, JobsModule, PluginsModule],
  controllers: [ControllerRemovalApi, OperationsApi],
  providers: [
    ControllerRemover,
    DrainEvictor,
    JobNeedsReader,
    MaintenanceQueries,
    OperationAlerts,
    OperationPlanner,
    OperationRunner,
    OperationsRepository,
    OperationsService,
    StepExecutor,
    StepWriter,
    SurveyLoop,
  ],
  exports: [OperationsRepository],
})
export class MaintenanceModule {}
