import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { IntakeModule } from '../intake/intake.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { DownstreamTrigger } from './downstream';
import { TriggerSubmitter } from './launcher';
import { PushSecretsService } from './push-secrets';
import { PushTrigger } from './pushes';
import { TimeZonesService } from './time-zones';
import { TimerTrigger } from './timers';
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
