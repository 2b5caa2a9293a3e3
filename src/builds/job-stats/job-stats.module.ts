import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { JobDurationsRepository } from './job-durations.repository';
import { JobStatsQueries } from './job-stats.queries';
import { JobStatsService } from './job-stats.service';

/** What a job's earlier builds say about its next. */
@Module({
  imports: [FleetModule],
  providers: [JobDurationsRepository, JobStatsQueries, JobStatsService],
  exports: [JobStatsService],
})
export class JobStatsModule {}
