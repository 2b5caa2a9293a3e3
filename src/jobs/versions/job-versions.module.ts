import { Module } from '@nestjs/common';
import { JobsRepository } from '../jobs.repository';
import { FactsBackfill } from './facts-backfill';
import { JobVersionsRepository } from './job-versions.repository';
import { JobVersionsService } from './job-versions.service';

/** Stored jobs and their versions, which the rest of `jobs` builds on. */
@Module({
  providers: [FactsBackfill, JobsRepository, JobVersionsRepository, JobVersionsService],
  exports: [JobsRepository, JobVersionsRepository, JobVersionsService],
})
export class JobVersionsModule {}
