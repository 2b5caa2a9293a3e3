import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { QueueModule } from '../../queue/queue.module';
import { ClaimsQueries } from './claims.queries';
import { JobLockReleaser } from './job-lock-releaser';
import { JobLockTimeouts } from './job-lock-timeouts';
import { LocksRepository } from './locks.repository';
import { LocksService } from './locks.service';
import { ResourcesRepository } from './resources.repository';
import { StuckLockAlerts } from './stuck-lock.alerts';

/** The locks that `lock` steps and jobs with lockable resources share. */
@Module({
  imports: [BuildsModule, FleetModule, QueueModule],
  providers: [
    ClaimsQueries,
    JobLockReleaser,
    JobLockTimeouts,
    LocksRepository,
    LocksService,
    ResourcesRepository,
    StuckLockAlerts,
  ],
  exports: [LocksRepository, LocksService, ResourcesRepository],
})
export class LocksModule {}
