import { Module } from '@nestjs/common';
import { WebhooksModule } from '../callbacks/callbacks.module';
import { JobEditor } from './job-editor';
import { JobHistory } from './job-history';
import { JobVersionsService } from './job-versions';
import { JobsService } from './jobs';
import { JobsApi } from './jobs.api';
import { TriggerIndex } from './trigger-index';

@Module({
  imports: [WebhooksModule],
  controllers: [JobsApi],
  providers: [JobEditor, JobHistory, JobVersionsService, JobsService, TriggerIndex],
  exports: [JobEditor, JobsService, JobVersionsService, TriggerIndex],
})
export class JobsModule {}
