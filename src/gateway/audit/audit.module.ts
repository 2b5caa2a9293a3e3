import { Global, Module } from '@nestjs/common';
import { AuditRecorder } from '../http/audit-recorder';
import { TenantsService } from '../tenants/tenants.service';
import { TenantsModule } from '../tenants/tenants.module';
import { AuditApi } from './audit.api';
import { AuditService } from './audit.service';
import { handOverTrail } from './trail';

@Global()
@Module({
  imports: [TenantsModule],
  controllers: [AuditApi],
  providers: [{ provide: AuditRecorder, useClass: AuditService }],
  exports: [AuditRecorder],
})
export class AuditModule {
  constructor(tenants: TenantsService) {
    tenants.onRemoval(handOverTrail);
  }
}
