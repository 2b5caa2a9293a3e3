import { Module } from '@nestjs/common';
import { EnrolmentAdmissions } from './enrolment-admissions';
import { TenantsService } from './tenants.service';
import { TenantsApi } from './tenants.api';
import { TokensService } from './tokens.service';
import { TokensApi } from './tokens.api';

@Module({
  controllers: [TenantsApi, TokensApi],
  providers: [EnrolmentAdmissions, TenantsService, TokensService],
  exports: [EnrolmentAdmissions, TenantsService],
})
export class TenantsModule {}
