import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { SurveyLoop } from './caretaker';
import { DiskCleaner } from './cleaner';
import { ControllerRemovalApi } from './controller-removal.api';
import { ControllerRemover } from './controller-remover';
import { JobNeedsReader } from './coverage';
import { ExecutionFilter } from './execution-filter';
import { OperationRunner } from './foreman';
import { PluginInstaller } from './installer';
import { DrainEvictor } from './mover';
import { OperationAlerts } from './operation.alerts';
import { OperationsService } from './operations';
import { OperationsApi } from './operations.api';
import { StepExecutor } from './phases';
import { OperationPlanner } from './planner';
import { PluginFilesService } from './plugin-files';
import { PluginsApi } from './plugins.api';
import { ReadinessApi } from './readiness.api';
import { StepWriter } from './steps';
import { InventoryReader } from './surveyor';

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
