import { Module } from '@nestjs/common';
import { Admissions } from './admissions';
import { Tenants } from './tenants';
import { TenantsApi } from './tenants.api';
import { Tokens } from './tokens';
import { TokensApi } from './tokens.api';

@Module({
  controllers: [TenantsApi, TokensApi],
  providers: [Admissions, Tenants, Tokens],
  exports: [Admissions, Tenants],
})
export class TenantsModule {}
