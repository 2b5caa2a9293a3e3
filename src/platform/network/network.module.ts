import { Global, Module } from '@nestjs/common';
import { NameLookup } from './name-lookup';

/** Looking up the host names that tenants choose. */
@Global()
@Module({ providers: [NameLookup], exports: [NameLookup] })
export class NetworkModule {}
