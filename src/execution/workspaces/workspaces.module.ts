import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { WarmUpPlanner } from './warm-up-planner';
import { WarmUpRunner } from './warm-up-runner';
import { WarmUpSupervisor } from './warm-up-supervisor';
import { WarmUpsRepository } from './warm-ups.repository';
import { WipedWorkspaceDetector } from './wiped-workspace-detector';
import { WorkspacesApi } from './workspaces.api';
import { WorkspacesQueries } from './workspaces.queries';

/** Checks out jobs' code ahead of their builds, and notices workspaces that were wiped. */
@Module({
  imports: [BuildsModule, FleetModule, JobsModule, QueueModule, SchedulerModule],
  controllers: [WorkspacesApi],
  providers: [
    WarmUpSupervisor,
    WarmUpPlanner,
    WarmUpRunner,
    WarmUpsRepository,
    WipedWorkspaceDetector,
    WorkspacesQueries,
  ],
  exports: [WarmUpSupervisor],
})
export class WorkspacesModule {}
