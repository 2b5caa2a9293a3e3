import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { SurveyLoop } from './survey-loop';
import { DiskCleaner } from './disk-cleanup/disk-cleaner';
import { ControllerRemovalApi } from './controller-removal.api';
import { ControllerRemover } from './controller-remover';
import { JobNeedsReader } from './job-needs-reader';
import { ExecutionFilter } from './disk-cleanup/execution-filter';
import { OperationRunner } from './operation-runner';
import { PluginInstaller } from './plugins/plugin-installer';
import { DrainEvictor } from './drain-evictor';
import { OperationAlerts } from './operation.alerts';
import { OperationsService } from './operations.service';
import { OperationsApi } from './operations.api';
import { StepExecutor } from './step-executor';
import { OperationPlanner } from './operation-planner';
import { PluginFilesService } from './plugins/plugin-files.service';
import { PluginsApi } from './plugins/plugins.api';
import { ReadinessApi } from './inventory/readiness.api';
import { StepWriter } from './step-writer';
import { InventoryReader } from './inventory/inventory-reader';

@Module({
  imports: [ArtifactsModule, BuildsModule, FleetModule, JobsModule],
  controllers: [ControllerRemovalApi, OperationsApi, PluginsApi, ReadinessApi],
  providers: [
    SurveyLoop,
    DiskCleaner,
    ControllerRemover,
    JobNeedsReader,
    ExecutionFilter,
    OperationRunner,
    PluginInstaller,
    DrainEvictor,
    OperationAlerts,
    OperationsService,
    StepExecutor,
    OperationPlanner,
    PluginFilesService,
    StepWriter,
    InventoryReader,
  ],
})
export class MaintenanceModule {}
