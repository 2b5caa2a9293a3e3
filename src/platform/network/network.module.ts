import { Global, Module } from '@nestjs/common';
import { Settings } from '../config/settings';
import { NameLookup } from './name-lookup';
import { Outbound } from './outbound';

/** Looking up the host names that tenants choose, and reaching what is outside the site. */
@Global()
@Module({
  providers: [
    NameLookup,
    { provide: Outbound, inject: [Settings], useFactory: ({ proxyRules }: Settings) => new Outbound(proxyRules) },
  ],
  exports: [NameLookup, Outbound],
})
export class NetworkModule {}
