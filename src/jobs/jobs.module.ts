import { Module } from '@nestjs/common';
import { CallbacksModule } from '../callbacks/callbacks.module';
import { JobEditor } from './job-editor';
import { JobHistory } from './job-history';
import { JobVersions } from './job-versions';
import { Jobs } from './jobs';
import { JobsApi } from './jobs.api';
import { TriggerIndex } from './trigger-index';

@Module({
  imports: [CallbacksModule],
  controllers: [JobsApi],
  providers: [JobEditor, JobHistory, JobVersions, Jobs, TriggerIndex],
  exports: [JobEditor, Jobs, JobVersions, TriggerIndex],
})
export class JobsModule {}
