import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { IntakeModule } from '../intake/intake.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { Downstream } from './downstream';
import { Launcher } from './launcher';
import { PushSecrets } from './push-secrets';
import { Pushes } from './pushes';
import { TimeZones } from './time-zones';
import { Timers } from './timers';
import { TriggerViews } from './trigger-views';
import { TriggersApi } from './triggers.api';

@Module({
  imports: [BuildsModule, IntakeModule, JobsModule, QueueModule],
  controllers: [TriggersApi],
  providers: [Downstream, Launcher, Pushes, PushSecrets, Timers, TimeZones, TriggerViews],
  exports: [TimeZones],
})
export class TriggersModule {}
