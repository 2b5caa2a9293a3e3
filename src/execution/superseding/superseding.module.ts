import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { HealthModule } from '../../health/health.module';
import { QueueModule } from '../../queue/queue.module';
import { PreviousBuildAborter } from './previous-build-aborter';
import { Superseder } from './superseder';
import { SupersedingQueries } from './superseding.queries';
import { SupersessionsRepository } from './supersessions.repository';

/** Lets a build end the older ones of its job, on whichever controllers they run. */
@Module({
  imports: [BuildsModule, FleetModule, HealthModule, QueueModule],
  providers: [PreviousBuildAborter, Superseder, SupersedingQueries, SupersessionsRepository],
  exports: [PreviousBuildAborter, Superseder, SupersedingQueries],
})
export class SupersedingModule {}
