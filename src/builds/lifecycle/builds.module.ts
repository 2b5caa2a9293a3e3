import { Module } from '@nestjs/common';
import { WebhooksModule } from '../../callbacks/webhooks/webhooks.module';
import { JobsModule } from '../../jobs/jobs.module';
import { JobStatsModule } from '../job-stats/job-stats.module';
import { BuildSearchModule } from '../search/build-search.module';
import { AttemptMarkers } from './attempt-markers';
import { AttemptsRepository } from './attempts.repository';
import { BuildInputsRepository } from './build-inputs.repository';
import { BuildInputsService } from './build-inputs.service';
import { BuildLifecycle } from './build-lifecycle';
import { BuildParametersService } from './build-parameters.service';
import { BuildPresenter } from './build-presenter';
import { BuildTerminator } from './build-terminator';
import { BuildsQueries } from './builds.queries';
import { BuildsRepository } from './builds.repository';
import { LostBuildAlerts } from './lost-build.alerts';
import { PendingDownstreamRepository } from './pending-downstream.repository';

/**
 * Builds, their attempts, and the only transitions between their states. It passes on the search and the jobs'
 * statistics.
 */
@Module({
  imports: [BuildSearchModule, JobsModule, JobStatsModule, WebhooksModule],
  providers: [
    AttemptMarkers,
    AttemptsRepository,
    BuildInputsService,
    BuildLifecycle,
    BuildParametersService,
    BuildPresenter,
    BuildsRepository,
    BuildTerminator,
    PendingDownstreamRepository,
    BuildInputsRepository,
    BuildsQueries,
    LostBuildAlerts,
  ],
  exports: [
    AttemptMarkers,
    AttemptsRepository,
    BuildInputsService,
    BuildLifecycle,
    BuildParametersService,
    BuildPresenter,
    BuildsRepository,
    BuildTerminator,
    PendingDownstreamRepository,
    BuildSearchModule,
    JobStatsModule,
  ],
})
export class BuildsModule {}
