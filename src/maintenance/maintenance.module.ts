import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { Caretaker } from './caretaker';
import { Cleaner } from './cleaner';
import { Coverage } from './coverage';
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
  imports: [BuildsModule, FleetModule, JobsModule],
  controllers: [OperationsApi, PluginsApi, ReadinessApi],
  providers: [
    Caretaker,
    Cleaner,
    Coverage,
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
