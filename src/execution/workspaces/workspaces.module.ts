import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { WarmUpPlanner } from './warm-up-planner';
import { WarmUpRunner } from './warm-up-runner';
import { WarmUpSupervisor } from './warm-up-supervisor';
import { WipedWorkspaceDetector } from './wiped-workspace-detector';
import { WorkspacesApi } from './workspaces.api';

@Module({
  imports: [BuildsModule, FleetModule, JobsModule, QueueModule, SchedulerModule],
  controllers: [WorkspacesApi],
  providers: [WarmUpSupervisor, WarmUpPlanner, WarmUpRunner, WipedWorkspaceDetector],
  exports: [WarmUpSupervisor],
})
export class WorkspacesModule {}
