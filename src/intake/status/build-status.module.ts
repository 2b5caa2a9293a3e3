import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { BuildResponses } from './build-responses';
import { QueueApi } from './queue.api';
import { WhyApi } from './why.api';

/** Tells callers about their builds and the queue, and why builds wait. */
@Module({
  imports: [BuildsModule, FleetModule, JobsModule, QueueModule, SchedulerModule],
  controllers: [QueueApi, WhyApi],
  providers: [BuildResponses],
  exports: [BuildResponses],
})
export class BuildStatusModule {}
