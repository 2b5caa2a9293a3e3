import { Module } from '@nestjs/common';
import { EnrolmentAdmissions } from './enrolment-admissions';
import { TenantsApi } from './tenants.api';
import { TenantsRepository } from './tenants.repository';
import { TenantsService } from './tenants.service';
import { TokensApi } from './tokens.api';
import { TokensRepository } from './tokens.repository';
import { TokensService } from './tokens.service';

/** Tenants, their tokens, and which controllers an enrolment token has admitted. */
@Module({
  controllers: [TenantsApi, TokensApi],
  providers: [TenantsRepository, TokensRepository, EnrolmentAdmissions, TenantsService, TokensService],
  exports: [TenantsRepository, TokensRepository, EnrolmentAdmissions, TenantsService],
})
export class TenantsModule {}
