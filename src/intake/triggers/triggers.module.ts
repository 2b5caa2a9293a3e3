import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { IntakeModule } from '../intake.module';
import { DownstreamTrigger } from './downstream-trigger';
import { PushSecretsService } from './push-secrets.service';
import { PushTrigger } from './push-trigger';
import { TimeZonesService } from './time-zones.service';
import { TimerTrigger } from './timer-trigger';
import { TriggerSubmitter } from './trigger-submitter';
import { TriggerViews } from './trigger-views';
import { TriggersApi } from './triggers.api';

@Module({
  imports: [BuildsModule, IntakeModule, JobsModule, QueueModule],
  controllers: [TriggersApi],
  providers: [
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
