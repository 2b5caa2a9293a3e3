import { Global, Module } from '@nestjs/common';
import { AuditRecorder } from '../http/audit-recorder';
import { TenantsModule } from '../tenants/tenants.module';
import { TenantsService } from '../tenants/tenants.service';
import { AuditApi } from './audit.api';
import { AuditRepository } from './audit.repository';
import { AuditService } from './audit.service';

/** Who changed what. Global, as every audited route needs the recorder. */
@Global()
@Module({
  imports: [TenantsModule],
  controllers: [AuditApi],
  providers: [AuditRepository, { provide: AuditRecorder, useClass: AuditService }],
  exports: [AuditRepository, AuditRecorder],
})
export class AuditModule {
  constructor(tenants: TenantsService, repository: AuditRepository) {
    tenants.onRemoval((tx, tenant) => repository.moveToDefaultTenant(tx, tenant));
  }
}
