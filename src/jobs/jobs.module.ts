import { Module } from '@nestjs/common';
import { WebhooksModule } from '../callbacks/webhooks/webhooks.module';
import { JobEditor } from './job-editor';
import { JobHistory } from './job-history';
import { JobVersionsService } from './versions/job-versions.service';
import { JobsService } from './jobs.service';
import { JobsApi } from './jobs.api';
import { TriggerIndex } from './trigger-index/trigger-index';

@Module({
  imports: [WebhooksModule],
  controllers: [JobsApi],
  providers: [JobEditor, JobHistory, JobVersionsService, JobsService, TriggerIndex],
  exports: [JobEditor, JobsService, JobVersionsService, TriggerIndex],
})
export class JobsModule {}
