import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { SubmissionModule } from '../submission/submission.module';
import { DownstreamTrigger } from './downstream-trigger';
import { PushSecretsRepository } from './push-secrets.repository';
import { PushSecretsService } from './push-secrets.service';
import { PushTrigger } from './push-trigger';
import { TimeZonesService } from './time-zones.service';
import { TimerTrigger } from './timer-trigger';
import { TimersRepository } from './timers.repository';
import { TriggerSubmitter } from './trigger-submitter';
import { TriggerViews } from './trigger-views';
import { TriggersApi } from './triggers.api';
import { TriggersQueries } from './triggers.queries';

/** Makes builds from timers, pushes and upstream results. */
@Module({
  imports: [BuildsModule, JobsModule, QueueModule, SubmissionModule],
  controllers: [TriggersApi],
  providers: [
    PushSecretsRepository,
    TimersRepository,
    TriggersQueries,
    DownstreamTrigger,
    TriggerSubmitter,
    PushTrigger,
    PushSecretsService,
    TimerTrigger,
    TimeZonesService,
    TriggerViews,
  ],
  exports: [TimeZonesService],
})
export class TriggersModule {}
