import { Module } from '@nestjs/common';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { ApprovalAlerts } from './approval.alerts';
import { ControllerViews } from './controller-views';
import { ControllersApi } from './controllers.api';
import { DiskAlerts } from './disk.alerts';
import { DrainsService } from './drains';
import { EnrolmentService } from './enrolment';
import { FleetService } from './fleet';
import { FleetSettingsApi } from './fleet-settings.api';
import { BackoffsService } from './holds';
import { BackoffAlerts } from './holds.alerts';
import { HookApi } from './hook.api';
import { PodEnrolmentService } from './pod-enrolment';
import { ControllerRegistry } from './registry';
import { SharingAlerts } from './sharing.alerts';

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
