import { Module } from '@nestjs/common';
import { ArtifactsModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { HealthModule } from '../monitor/monitor.module';
import { WorkspacesModule } from '../workspaces/workspaces.module';
import { Driver } from './driver';
import { UnsentTriggers } from './unsent';

@Module({
  imports: [ArtifactsModule, BuildsModule, FleetModule, JobsModule, HealthModule, WorkspacesModule],
  providers: [Driver, UnsentTriggers],
})
export class AttemptsModule {}
