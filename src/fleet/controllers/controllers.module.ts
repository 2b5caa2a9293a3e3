import { Module } from '@nestjs/common';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { BackoffAlerts } from './backoff.alerts';
import { BackoffsRepository } from './backoffs.repository';
import { BackoffsService } from './backoffs.service';
import { ControllerViews } from './controller-views';
import { ControllersRepository } from './controllers.repository';
import { DiskAlerts } from './disk.alerts';
import { DrainsService } from './drains.service';
import { FleetSettingsRepository } from './fleet-settings.repository';
import { FleetService } from './fleet.service';
import { SharingAlerts } from './sharing.alerts';
import { WorkspacesRepository } from './workspaces.repository';

/** The controllers as they are stored, with their backoffs and drains. */
@Module({
  imports: [TenantsModule],
  providers: [
    BackoffAlerts,
    BackoffsRepository,
    BackoffsService,
    ControllersRepository,
    ControllerViews,
    DiskAlerts,
    DrainsService,
    FleetService,
    FleetSettingsRepository,
    SharingAlerts,
    WorkspacesRepository,
  ],
  exports: [
    BackoffsRepository,
    BackoffsService,
    ControllersRepository,
    ControllerViews,
    DrainsService,
    FleetService,
    WorkspacesRepository,
  ],
})
export class ControllersModule {}
