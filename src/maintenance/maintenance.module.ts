import { Module } from '@nestjs/common';
import { ArchiveModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { Caretaker } from './caretaker';
import { Cleaner } from './cleaner';
import { ControllerRemovalApi } from './controller-removal.api';
import { ControllerRemover } from './controller-remover';
import { Coverage } from './coverage';
import { ExecutionFilter } from './execution-filter';
import { Foreman } from './foreman';
import { Installer } from './installer';
import { Mover } from './mover';
import { OperationAlerts } from './operation.alerts';
import { Operations } from './operations';
import { OperationsApi } from './operations.api';
import { Phases } from './phases';
import { Planner } from './planner';
import { PluginFiles } from './plugin-files';
import { PluginsApi } from './plugins.api';
import { ReadinessApi } from './readiness.api';
import { Steps } from './steps';
import { Surveyor } from './surveyor';

@Module({
  imports: [ArchiveModule, BuildsModule, FleetModule, JobsModule],
  controllers: [ControllerRemovalApi, OperationsApi, PluginsApi, ReadinessApi],
  providers: [
    Caretaker,
    Cleaner,
    ControllerRemover,
    Coverage,
    ExecutionFilter,
    Foreman,
    Installer,
    Mover,
    OperationAlerts,
    Operations,
    Phases,
    Planner,
    PluginFiles,
    Steps,
    Surveyor,
  ],
})
export class MaintenanceModule {}
