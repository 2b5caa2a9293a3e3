import { Module } from '@nestjs/common';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { ControllersModule } from '../controllers/controllers.module';
import { HookModule } from '../hook/hook.module';
import { ApprovalAlerts } from './approval.alerts';
import { ControllerRegistry } from './controller-registry';
import { EnrolmentService } from './enrolment.service';
import { HookApi } from './hook.api';
import { PodEnrolmentService } from './pod-enrolment.service';

/** How a controller joins the fleet: by an operator, with an enrolment token, or from a pool's pod. */
@Module({
  imports: [ControllersModule, HookModule, TenantsModule],
  controllers: [HookApi],
  providers: [ApprovalAlerts, ControllerRegistry, EnrolmentService, PodEnrolmentService],
  exports: [ControllerRegistry, EnrolmentService],
})
export class RegistrationModule {}
