import { Module } from '@nestjs/common';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { ControllersApi } from './controllers.api';
import { BackoffAlerts } from './controllers/backoff.alerts';
import { BackoffsRepository } from './controllers/backoffs.repository';
import { BackoffsService } from './controllers/backoffs.service';
import { TemporaryProvisioner } from './controllers/controller-provisioner';
import { ControllerViews } from './controllers/controller-views';
import { ControllersRepository } from './controllers/controllers.repository';
import { DiskAlerts } from './controllers/disk.alerts';
import { DrainsService } from './controllers/drains.service';
import { FleetService } from './controllers/fleet.service';
import { SharingAlerts } from './controllers/sharing.alerts';
import { WorkspacesRepository } from './controllers/workspaces.repository';
import { FleetSettingsApi } from './fleet-settings.api';
import { ApprovalAlerts } from './registration/approval.alerts';
import { ControllerRegistry } from './registration/controller-registry';
import { EnrolmentService } from './registration/enrolment.service';
import { HookApi } from './registration/hook.api';
import { PodEnrolmentService } from './registration/pod-enrolment.service';

@Module({
  imports: [TenantsModule],
  controllers: [ControllersApi, FleetSettingsApi, HookApi],
  providers: [
    ControllersRepository,
    BackoffsRepository,
    WorkspacesRepository,
    TemporaryProvisioner,
    ApprovalAlerts,
    ControllerViews,
    DiskAlerts,
    DrainsService,
    EnrolmentService,
    FleetService,
    BackoffAlerts,
    BackoffsService,
    PodEnrolmentService,
    ControllerRegistry,
    SharingAlerts,
  ],
  exports: [
    ControllersRepository,
    BackoffsRepository,
    WorkspacesRepository,
    TemporaryProvisioner,
    ControllerViews,
    DrainsService,
    FleetService,
    BackoffsService,
    ControllerRegistry,
  ],
})
export class FleetModule {}
