import { Global, Module } from '@nestjs/common';
import { Auditor } from '../gateway/audited';
import { Tenants } from '../tenants/tenants';
import { TenantsModule } from '../tenants/tenants.module';
import { AuditApi } from './audit.api';
import { AuditInterceptor } from './audit.interceptor';
import { handOverTrail } from './trail';

@Global()
@Module({
  imports: [TenantsModule],
  controllers: [AuditApi],
  providers: [{ provide: Auditor, useClass: AuditInterceptor }],
  exports: [Auditor],
})
export class AuditModule {
  constructor(tenants: Tenants) {
    tenants.onRemoval(handOverTrail);
  }
}
