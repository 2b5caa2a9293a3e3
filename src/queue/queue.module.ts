import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { JobsModule } from '../jobs/jobs.module';
import { BacklogAlerts } from './backlog.alerts';
import { TieredQueueFactory } from './backlogs';
import { BacklogCounter } from './census';
import { LaneHeadCache } from './lane-book';
import { LaneReader } from './lanes';
import { QueueSweeper } from './queue-sweeper';
import { SchedulingConfigService } from './rulebook';

@Module({
  imports: [BuildsModule, JobsModule],
  providers: [
    BacklogAlerts,
    BacklogCounter,
    TieredQueueFactory,
    LaneHeadCache,
    LaneReader,
    QueueSweeper,
    SchedulingConfigService,
  ],
  exports: [BacklogCounter, TieredQueueFactory, LaneHeadCache, LaneReader, SchedulingConfigService],
})
export class QueueModule {}
