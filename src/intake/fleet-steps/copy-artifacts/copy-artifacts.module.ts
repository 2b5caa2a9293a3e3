import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../../builds/artifacts/artifacts.module';
import { BuildRecordsModule } from '../../../builds/history/build-records.module';
import { BuildsModule } from '../../../builds/lifecycle/builds.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { FleetStepsModule } from '../fleet-steps.module';
import { CopyArtifactsStep } from './copy-artifacts-step';
import { CopyPlanner } from './copy-planner';
import { SourceBuildsReader } from './source-builds-reader';
import { SourceBuildsQueries } from './source-builds.queries';
import { SourceFiles } from './source-files';

/** The step `copyArtifacts`, and freestyle's builder of that name. */
@Module({
  imports: [ArtifactsModule, BuildRecordsModule, BuildsModule, FleetStepsModule, JobsModule],
  providers: [CopyArtifactsStep, CopyPlanner, SourceBuildsQueries, SourceBuildsReader, SourceFiles],
})
export class CopyArtifactsModule {}
