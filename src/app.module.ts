import { type DynamicModule, Module } from '@nestjs/common';
import { AlertsModule } from './callbacks/alerts/alerts.module';
import { AttemptsModule } from './execution/attempts/attempts.module';
import { AuditEntry } from './gateway/audit/audit-entry.entity';
import { AuditModule } from './gateway/audit/audit.module';
import { SigningKey, Webhook } from './callbacks/webhooks/webhook.entity';
import { JenkinsApiModule } from './interop/jenkins-api/jenkins-api.module';
import { DashboardModule } from './insight/dashboard/dashboard.module';
import { EventsModule } from './events/events.module';
import { Controller } from './fleet/controllers/controller.entity';
import { GuardsModule } from './gateway/guards/guards.module';
import { Token } from './gateway/tenants/token.entity';
import { IntakeModule } from './intake/intake.module';
import { Job, JobVersion } from './jobs/job.entity';
import { KeyRotationModule } from './operations/key-rotation/key-rotation.module';
import { MaintenanceModule } from './operations/maintenance/maintenance.module';
import { MetricsModule } from './insight/metrics/metrics.module';
import { ImportModule } from './interop/import/import.module';
import { Log } from './platform/logging/log';
import { PlatformModule } from './platform/platform.module';
import { Settings } from './platform/config/settings';
import { PoolsModule } from './operations/pools/pools.module';
import { ReportsModule } from './insight/reports/reports.module';
import { RestoreModule } from './operations/restore/restore.module';
import { RetentionModule } from './operations/retention/retention.module';
import { Tenant } from './gateway/tenants/tenant.entity';
import { TenantsModule } from './gateway/tenants/tenants.module';
import { TriggersModule } from './intake/triggers/triggers.module';

const ENTITIES = [AuditEntry, Controller, Job, JobVersion, SigningKey, Tenant, Token, Webhook];

@Module({})
export class AppModule {
  static with(settings: Settings, log: Log, extras: DynamicModule[] = []): DynamicModule {
    const imports = [
      PlatformModule.with(settings, log, ENTITIES),
      EventsModule,
      GuardsModule,
      TenantsModule,
      AuditModule,
      AlertsModule.with(settings),
      AttemptsModule,
      IntakeModule,
      RestoreModule,
      MaintenanceModule,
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
    return { module: AppModule, imports };
  }
}
