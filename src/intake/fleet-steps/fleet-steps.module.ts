import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { HealthModule } from '../../health/health.module';
import { JobsModule } from '../../jobs/jobs.module';
import { FleetSteps } from './fleet-steps';
import { IdleAttempts } from './idle-attempts';
import { NamedJobs } from './named-jobs';
import { QuestionRecords } from './question-records';
import { QuestionWatcher } from './question-watcher';
import { QuestionsQueries } from './questions.queries';
import { QuestionsRepository } from './questions.repository';

/** Hears the questions of running builds, and sends the replies. Each step has a module of its own, which imports this one. */
@Module({
  imports: [BuildsModule, FleetModule, HealthModule, JobsModule],
  providers: [
    FleetSteps,
    IdleAttempts,
    NamedJobs,
    QuestionRecords,
    QuestionsQueries,
    QuestionsRepository,
    QuestionWatcher,
  ],
  exports: [FleetSteps, IdleAttempts, NamedJobs, QuestionWatcher],
})
export class FleetStepsModule {}
