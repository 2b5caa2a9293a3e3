import { Module } from '@nestjs/common';
import { TenantsModule } from '../gateway/tenants/tenants.module';
import { ApprovalAlerts } from './approval.alerts';
import { ControllerViews } from './controller-views';
import { ControllersApi } from './controllers.api';
import { DiskAlerts } from './disk.alerts';
import { Drains } from './drains';
import { Enrolment } from './enrolment';
import { Fleet } from './fleet';
import { FleetSettingsApi } from './fleet-settings.api';
import { Holds } from './holds';
import { HoldAlerts } from './holds.alerts';
import { HookApi } from './hook.api';
import { PodEnrolment } from './pod-enrolment';
import { Registry } from './registry';
import { SharingAlerts } from './sharing.alerts';

@Module({
  imports: [TenantsModule],
  controllers: [ControllersApi, FleetSettingsApi, HookApi],
  providers: [
    ApprovalAlerts,
    ControllerViews,
    DiskAlerts,
    Drains,
    Enrolment,
    Fleet,
    HoldAlerts,
    Holds,
    PodEnrolment,
    Registry,
    SharingAlerts,
  ],
  exports: [ControllerViews, Drains, Fleet, Holds, Registry],
})
export class FleetModule {}
