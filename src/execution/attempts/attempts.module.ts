import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../../builds/artifacts/artifacts.module';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { HealthModule } from '../../health/health.module';
import { WorkspacesModule } from '../workspaces/workspaces.module';
import { Driver } from './driver';
import { UnsentTriggers } from './unsent-triggers';

@Module({
  imports: [ArtifactsModule, BuildsModule, FleetModule, JobsModule, HealthModule, WorkspacesModule],
  providers: [Driver, UnsentTriggers],
})
export class AttemptsModule {}
