import { Module } from '@nestjs/common';
import { Tenants } from './tenants';
import { TenantsApi } from './tenants.api';
import { Tokens } from './tokens';
import { TokensApi } from './tokens.api';

@Module({ controllers: [TenantsApi, TokensApi], providers: [Tenants, Tokens], exports: [Tenants] })
export class TenantsModule {}
