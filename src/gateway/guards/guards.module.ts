import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ThrottlerModule } from '@nestjs/throttler';
import { Settings } from '../../platform/config/settings';
import { TenantsModule } from '../tenants/tenants.module';
import { Authenticator } from './authenticator';
import { BearerGuard } from './bearer.guard';
import { RateLimitStorage } from './rate-limit-storage';
import { RateLimitGuard } from './rate-limit.guard';

@Module({ providers: [RateLimitStorage], exports: [RateLimitStorage] })
class RateLimitStorageModule {}

/** The guards of every route, in the order in which they run: who calls, and then how often. */
@Module({
  imports: [
    TenantsModule,
    RateLimitStorageModule,
    ThrottlerModule.forRootAsync({
      imports: [RateLimitStorageModule],
      inject: [Settings, RateLimitStorage],
      useFactory: ({ env }: Settings, storage: RateLimitStorage) => ({
        storage,
        throttlers: [{ ttl: 1000, limit: env.JSCHED_RATE_LIMIT }],
      }),
    }),
  ],
  providers: [
    Authenticator,
    { provide: APP_GUARD, useClass: BearerGuard },
    { provide: APP_GUARD, useClass: RateLimitGuard },
  ],
  exports: [Authenticator, RateLimitStorageModule],
})
export class GuardsModule {}
