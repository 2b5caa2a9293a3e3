import { Module } from '@nestjs/common';
import { EnrolmentAdmissions } from './enrolment-admissions';
import { TenantsService } from './tenants.service';
import { TenantsApi } from './tenants.api';
import { TokensService } from './tokens.service';
import { TokensApi } from './tokens.api';
import { TenantsRepository } from './tenants.repository';
import { TokensRepository } from './tokens.repository';

/** Tenants, their tokens, and which controllers an enrolment token has admitted. */
@Module({
  controllers: [TenantsApi, TokensApi],
  providers: [TenantsRepository, TokensRepository, EnrolmentAdmissions, TenantsService, TokensService],
  exports: [TenantsRepository, TokensRepository, EnrolmentAdmissions, TenantsService],
})
export class TenantsModule {}
