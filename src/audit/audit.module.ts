import { Global, Module } from '@nestjs/common';
import { Auditor } from '../gateway/audited';
import { AuditApi } from './audit.api';
import { AuditInterceptor } from './audit.interceptor';

@Global()
@Module({ controllers: [AuditApi], providers: [{ provide: Auditor, useClass: AuditInterceptor }], exports: [Auditor] })
export class AuditModule {}
