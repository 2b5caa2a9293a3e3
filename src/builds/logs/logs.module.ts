import { Module } from '@nestjs/common';
import { BuildsModule } from '../lifecycle/builds.module';
import { LogPollRate } from './log-poll-rate';
import { LogReader } from './log-reader';
import { LogWriter } from './log-writer';
import { LogsApi } from './logs.api';
import { LogsRepository } from './logs.repository';

/** Builds' logs, as chunks in MySQL. */
@Module({
  imports: [BuildsModule],
  controllers: [LogsApi],
  providers: [LogPollRate, LogReader, LogsRepository, LogWriter],
  exports: [LogPollRate, LogReader, LogsRepository, LogWriter],
})
export class LogsModule {}
