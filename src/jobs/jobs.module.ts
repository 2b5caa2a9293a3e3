import { Module } from '@nestjs/common';
import { WebhooksModule } from '../callbacks/webhooks/webhooks.module';
import { JobEditor } from './job-editor';
import { JobHistory } from './job-history';
import { JobsApi } from './jobs.api';
import { JobsQueries } from './jobs.queries';
import { JobsService } from './jobs.service';
import { TriggerIndexModule } from './trigger-index/trigger-index.module';
import { JobVersionsModule } from './versions/job-versions.module';
import { WarmUpRequestsRepository } from './warm-up-requests.repository';

/** Jobs and their routes. It passes on what its two submodules export. */
@Module({
  imports: [JobVersionsModule, TriggerIndexModule, WebhooksModule],
  controllers: [JobsApi],
  providers: [JobEditor, JobHistory, JobsQueries, JobsService, WarmUpRequestsRepository],
  exports: [JobEditor, JobsService, JobVersionsModule, TriggerIndexModule, WarmUpRequestsRepository],
})
export class JobsModule {}
