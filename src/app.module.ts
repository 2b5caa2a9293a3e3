import { type DynamicModule, type ExistingProvider, Module } from '@nestjs/common';
import { AlertsModule } from './callbacks/alerts/alerts.module';
import { AttemptsModule } from './execution/attempts/attempts.module';
import { AuditModule } from './gateway/audit/audit.module';
import { JenkinsApiModule } from './interop/jenkins-api/jenkins-api.module';
import { DashboardModule } from './insight/dashboard/dashboard.module';
import { EventsModule } from './events/events.module';
import { ControllerProvisioner } from './fleet/controllers/controller-provisioner';
import { ControllerReconciler } from './execution/attempts/controller-reconciler';
import { OpenAttemptsQueries } from './execution/attempts/open-attempts.queries';
import { MaintenanceStatus } from './fleet/controllers/maintenance-status';
import { OpenAttemptCounter } from './fleet/controllers/open-attempt-counter';
import { PollObserver } from './health/poll-observer';
import { MaintenanceStatusModule } from './operations/maintenance/maintenance-status.module';
import { MaintenanceStatusQueries } from './operations/maintenance/maintenance-status.queries';
import { FleetModule } from './fleet/fleet.module';
import { GuardsModule } from './gateway/guards/guards.module';
import { IntakeModule } from './intake/intake.module';
import { KeyRotationModule } from './operations/key-rotation/key-rotation.module';
import { MaintenanceModule } from './operations/maintenance/maintenance.module';
import { MetricsModule } from './insight/metrics/metrics.module';
import { ImportModule } from './interop/import/import.module';
import { Log } from './platform/logging/log';
import { PlatformModule } from './platform/platform.module';
import { Settings } from './platform/config/settings';
import { ControllerAdmissionCheck } from './health/controller-admission-check';
import { PoolProvisioner } from './operations/pools/pool-provisioner';
import { SignOfLifeWriter } from './operations/restore/sign-of-life-writer';
import { PoolsModule } from './operations/pools/pools.module';
import { ReportsModule } from './insight/reports/reports.module';
import { RestoreModule } from './operations/restore/restore.module';
import { RetentionModule } from './operations/retention/retention.module';
import { TenantsModule } from './gateway/tenants/tenants.module';
import { TriggersModule } from './intake/triggers/triggers.module';
import { HttpModule } from './gateway/http/http.module';

/** Abstract classes that an earlier module needs and a later one implements. The later module exports its class. */
const BINDINGS: ExistingProvider[] = [
  // By area of the abstract class.
  { provide: ControllerProvisioner, useExisting: PoolProvisioner },
  { provide: ControllerAdmissionCheck, useExisting: SignOfLifeWriter },
  { provide: MaintenanceStatus, useExisting: MaintenanceStatusQueries },
  { provide: OpenAttemptCounter, useExisting: OpenAttemptsQueries },
  { provide: PollObserver, useExisting: ControllerReconciler },
];

@Module({})
export class AppModule {
  static with(settings: Settings, log: Log, extras: DynamicModule[] = []): DynamicModule {
    const imports = [
      PlatformModule.with(settings, log),
      EventsModule,
      HttpModule,
      GuardsModule,
      TenantsModule,
      AuditModule,
      AlertsModule.with(settings),
      FleetModule,
      AttemptsModule,
      IntakeModule,
      RestoreModule,
      MaintenanceModule,
      MaintenanceStatusModule,
      TriggersModule,
      ImportModule,
      PoolsModule.with(settings),
      DashboardModule,
      ReportsModule,
      RetentionModule,
      KeyRotationModule,
      MetricsModule,
      JenkinsApiModule,
      ...extras,
    ];
    return { module: AppModule, global: true, imports, providers: BINDINGS, exports: BINDINGS };
  }
}
