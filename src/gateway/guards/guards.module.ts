import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { Authenticator } from './authenticator';
import { BearerGuard } from './bearer.guard';
import { RateLimitStorage } from './rate-limit-storage';
import { GracefulShutdown } from '../http/graceful-shutdown';
import { HealthApi } from '../http/health.api';
import { ProblemFilter } from '../http/problem.filter';
import { RateLimitGuard } from './rate-limit.guard';
import { ValidationPipe } from '../http/validation.pipe';

@Module({
  controllers: [HealthApi],
  providers: [
    Authenticator,
    RateLimitStorage,
    GracefulShutdown,
    { provide: APP_GUARD, useClass: BearerGuard },
    { provide: APP_GUARD, useClass: RateLimitGuard },
    { provide: APP_PIPE, useClass: ValidationPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
  exports: [Authenticator, RateLimitStorage],
})
export class GuardsModule {}
