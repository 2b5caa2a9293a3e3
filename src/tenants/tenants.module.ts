import { Module } from '@nestjs/common';
import { EnrolmentAdmissions } from './admissions';
import { TenantsService } from './tenants';
import { TenantsApi } from './tenants.api';
import { TokensService } from './tokens';
import { TokensApi } from './tokens.api';

@Module({
  controllers: [TenantsApi, TokensApi],
  providers: [EnrolmentAdmissions, TenantsService, TokensService],
  exports: [EnrolmentAdmissions, TenantsService],
})
export class TenantsModule {}
