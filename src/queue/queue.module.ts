import { Module } from '@nestjs/common';
import { BuildsModule } from '../builds/builds.module';
import { JobsModule } from '../jobs/jobs.module';
import { BacklogAlerts } from './backlog.alerts';
import { Backlogs } from './backlogs';
import { BacklogCensus } from './census';
import { LaneBook } from './lane-book';
import { Lanes } from './lanes';
import { QueueSweeper } from './queue-sweeper';
import { Rulebook } from './rulebook';

@Module({
  imports: [BuildsModule, JobsModule],
  providers: [BacklogAlerts, BacklogCensus, Backlogs, LaneBook, Lanes, QueueSweeper, Rulebook],
  exports: [BacklogCensus, Backlogs, LaneBook, Lanes, Rulebook],
})
export class QueueModule {}
