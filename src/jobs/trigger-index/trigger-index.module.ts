import { Module } from '@nestjs/common';
import { JobVersionsModule } from '../versions/job-versions.module';
import { JobLinks } from './job-links';
import { TriggerIndex } from './trigger-index';
import { TriggerIndexRepository } from './trigger-index.repository';

/** Which timers, pushes and upstream jobs start each job. `intake/triggers` fires them. */
@Module({
  imports: [JobVersionsModule],
  providers: [JobLinks, TriggerIndex, TriggerIndexRepository],
  exports: [TriggerIndex, TriggerIndexRepository],
})
export class TriggerIndexModule {}
