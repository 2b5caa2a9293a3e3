import { Module } from '@nestjs/common';
import { ArchiveModule } from '../archive/archive.module';
import { BuildsModule } from '../builds/builds.module';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { MonitorModule } from '../monitor/monitor.module';
import { WorkspacesModule } from '../workspaces/workspaces.module';
import { Driver } from './driver';
import { Unsent } from './unsent';

@Module({
  imports: [ArchiveModule, BuildsModule, FleetModule, JobsModule, MonitorModule, WorkspacesModule],
  providers: [Driver, Unsent],
})
export class AttemptsModule {}
