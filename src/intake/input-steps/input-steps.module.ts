import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { InputStepsService } from './input-steps.service';
import { InputsApi } from './inputs.api';

/** The `input` steps at which Pipelines wait. */
@Module({
  imports: [ArtifactsModule, BuildsModule, FleetModule, JobsModule],
  controllers: [InputsApi],
  providers: [InputStepsService],
})
export class InputStepsModule {}
