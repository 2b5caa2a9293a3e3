import { type DynamicModule, Module } from '@nestjs/common';
import { AlertsModule } from './alerts/alerts.module';
import { AttemptsModule } from './attempts/attempts.module';
import { AuditEntry } from './gateway/audit/audit-entry.entity';
import { AuditModule } from './gateway/audit/audit.module';
import { SigningKey, Webhook } from './callbacks/callback.entities';
import { JenkinsApiModule } from './compat/compat.module';
import { DashboardModule } from './dashboard/dashboard.module';
import { EventsModule } from './events/events.module';
import { Controller } from './fleet/controller.entity';
import { GuardsModule } from './gateway/guards/guards.module';
import { Token } from './gateway/tenants/token.entity';
import { IntakeModule } from './intake/intake.module';
import { Job, JobVersion } from './jobs/job.entities';
import { KeyRotationModule } from './keys/keys.module';
import { MaintenanceModule } from './maintenance/maintenance.module';
import { MetricsModule } from './metrics/metrics.module';
import { ImportModule } from './migration/migration.module';
import { Log } from './platform/logging/log';
import { PlatformModule } from './platform/platform.module';
import { Settings } from './platform/config/settings';
import { PoolsModule } from './pools/pools.module';
import { ReportsModule } from './reports/reports.module';
import { RestoreModule } from './restore/restore.module';
import { RetentionModule } from './retention/retention.module';
import { Tenant } from './gateway/tenants/tenant.entity';
import { TenantsModule } from './gateway/tenants/tenants.module';
import { TriggersModule } from './triggers/triggers.module';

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
