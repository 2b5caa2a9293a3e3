import { Module } from '@nestjs/common';
import { APP_FILTER, APP_PIPE } from '@nestjs/core';
import { GracefulShutdown } from './graceful-shutdown';
import { HealthApi } from './health.api';
import { ProblemFilter } from './problem.filter';
import { ValidationPipe } from './validation.pipe';

/** What all routes share: checked input, the error format, the health probes and a shutdown that fails no request. */
@Module({
  controllers: [HealthApi],
  providers: [
    GracefulShutdown,
    { provide: APP_PIPE, useClass: ValidationPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class HttpModule {}
