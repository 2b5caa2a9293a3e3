import { Module } from '@nestjs/common';
import { FilesModule } from '../../../builds/files/files.module';
import { BuildsModule } from '../../../builds/lifecycle/builds.module';
import { AttemptsModule } from '../../../execution/attempts/attempts.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { QueueModule } from '../../../queue/queue.module';
import { SubmissionModule } from '../../submission/submission.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { BuildStep } from './build-step';
import { ChildBuildsQueries } from './child-builds.queries';
import { ChildBuildsRepository } from './child-builds.repository';
import { ChildFollower } from './child-follower';
import { JobsStep } from './jobs-step';
import { WaitForBuildStep } from './wait-for-build-step';

/** The steps that start other jobs' builds, and wait for them. */
@Module({
  imports: [AttemptsModule, BuildsModule, FilesModule, FleetStepsModule, JobsModule, QueueModule, SubmissionModule],
  providers: [BuildStep, ChildBuildsQueries, ChildBuildsRepository, ChildFollower, JobsStep, WaitForBuildStep],
})
export class BuildStepModule {}
