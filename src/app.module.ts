import { type DynamicModule, type ExistingProvider, Module } from '@nestjs/common';
import { AlertsModule } from './callbacks/alerts/alerts.module';
import { EventsModule } from './events/events.module';
import { AttemptsModule } from './execution/attempts/attempts.module';
import { ControllerReconciler } from './execution/attempts/controller-reconciler';
import { OpenAttemptsQueries } from './execution/attempts/open-attempts.queries';
import { StepFollower } from './execution/attempts/step-follower';
import { ControllerProvisioner } from './fleet/controllers/controller-provisioner';
import { MaintenanceStatus } from './fleet/controllers/maintenance-status';
import { OpenAttemptCounter } from './fleet/controllers/open-attempt-counter';
import { FleetModule } from './fleet/fleet.module';
import { AuditModule } from './gateway/audit/audit.module';
import { GuardsModule } from './gateway/guards/guards.module';
import { HttpModule } from './gateway/http/http.module';
import { TenantsModule } from './gateway/tenants/tenants.module';
import { ControllerAdmissionCheck } from './health/controller-admission-check';
import { PollObserver } from './health/poll-observer';
import { DashboardModule } from './insight/dashboard/dashboard.module';
import { MetricsModule } from './insight/metrics/metrics.module';
import { ReportsModule } from './insight/reports/reports.module';
import { BuildStepModule } from './intake/fleet-steps/build/build-step.module';
import { CopyArtifactsModule } from './intake/fleet-steps/copy-artifacts/copy-artifacts.module';
import { FleetStepsModule } from './intake/fleet-steps/fleet-steps.module';
import { HistoryStepModule } from './intake/fleet-steps/history/history-step.module';
import { IdleAttempts } from './intake/fleet-steps/idle-attempts';
import { LockStepModule } from './intake/fleet-steps/lock/lock-step.module';
import { MilestoneModule } from './intake/fleet-steps/milestone/milestone.module';
import { IntakeModule } from './intake/intake.module';
import { TriggersModule } from './intake/triggers/triggers.module';
import { ImportModule } from './interop/import/import.module';
import { JenkinsApiModule } from './interop/jenkins-api/jenkins-api.module';
import { KeyRotationModule } from './operations/key-rotation/key-rotation.module';
import { MaintenanceStatusModule } from './operations/maintenance/maintenance-status.module';
import { MaintenanceStatusQueries } from './operations/maintenance/maintenance-status.queries';
import { MaintenanceModule } from './operations/maintenance/maintenance.module';
import { PoolProvisioner } from './operations/pools/pool-provisioner';
import { PoolsModule } from './operations/pools/pools.module';
import { RestoreModule } from './operations/restore/restore.module';
import { SignOfLifeWriter } from './operations/restore/sign-of-life-writer';
import { RetentionModule } from './operations/retention/retention.module';
import { Settings } from './platform/config/settings';
import { Log } from './platform/logging/log';
import { PlatformModule } from './platform/platform.module';

/** Abstract classes that an earlier module needs and a later one implements. The later module exports its class. */
const BINDINGS: ExistingProvider[] = [
  { provide: ControllerProvisioner, useExisting: PoolProvisioner },
  { provide: ControllerAdmissionCheck, useExisting: SignOfLifeWriter },
  { provide: MaintenanceStatus, useExisting: MaintenanceStatusQueries },
  { provide: OpenAttemptCounter, useExisting: OpenAttemptsQueries },
  { provide: PollObserver, useExisting: ControllerReconciler },
  { provide: StepFollower, useExisting: IdleAttempts },
];

/** The whole server. Its modules stand in the order of their areas, and each imports the modules that it needs. */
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
      FleetStepsModule,
      BuildStepModule,
      HistoryStepModule,
      LockStepModule,
      CopyArtifactsModule,
      MilestoneModule,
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
