import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/lifecycle/builds.module';
import { JobsModule } from '../jobs/jobs.module';
import { BacklogCounter } from './backlog-counter';
import { BacklogAlerts } from './backlog.alerts';
import { BacklogQueries } from './backlog.queries';
import { LaneHeadCache } from './lane-head-cache';
import { LaneReader } from './lane-reader';
import { LanesQueries } from './lanes.queries';
import { QueueSweeper } from './queue-sweeper';
import { SchedulingConfigQueries } from './scheduling-config.queries';
import { SchedulingConfigRepository } from './scheduling-config.repository';
import { SchedulingConfigService } from './scheduling-config.service';
import { ThrottleCategoriesRepository } from './throttles/throttle-categories.repository';
import { TieredQueueFactory } from './tiered-queue-factory';

/** The waiting builds, by lane, and the settings and pauses that dispatch goes by. */
@Module({
  imports: [BuildsModule, JobsModule],
  providers: [
    BacklogQueries,
    LanesQueries,
    SchedulingConfigQueries,
    SchedulingConfigRepository,
    BacklogAlerts,
    BacklogCounter,
    TieredQueueFactory,
    LaneHeadCache,
    LaneReader,
    QueueSweeper,
    SchedulingConfigService,
    ThrottleCategoriesRepository,
  ],
  exports: [
    BacklogQueries,
    LanesQueries,
    BacklogCounter,
    TieredQueueFactory,
    LaneHeadCache,
    LaneReader,
    SchedulingConfigService,
    ThrottleCategoriesRepository,
  ],
})
export class QueueModule {}
