import { Module } from '@nestjs/common';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { ApprovalAlerts } from './registration/approval.alerts';
import { ControllerViews } from './controllers/controller-views';
import { ControllersApi } from './controllers.api';
import { DiskAlerts } from './controllers/disk.alerts';
import { DrainsService } from './controllers/drains.service';
import { EnrolmentService } from './registration/enrolment.service';
import { FleetService } from './controllers/fleet.service';
import { FleetSettingsApi } from './fleet-settings.api';
import { BackoffsService } from './controllers/backoffs.service';
import { BackoffAlerts } from './controllers/backoff.alerts';
import { HookApi } from './registration/hook.api';
import { PodEnrolmentService } from './registration/pod-enrolment.service';
import { ControllerRegistry } from './registration/controller-registry';
import { SharingAlerts } from './controllers/sharing.alerts';

@Module({
  imports: [TenantsModule],
  controllers: [ControllersApi, FleetSettingsApi, HookApi],
  providers: [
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
  exports: [ControllerViews, DrainsService, FleetService, BackoffsService, ControllerRegistry],
})
export class FleetModule {}
