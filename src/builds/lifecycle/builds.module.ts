import { Module } from '@nestjs/common';
import { WebhooksModule } from '../../callbacks/webhooks/webhooks.module';
import { JobsModule } from '../../jobs/jobs.module';
import { BuildTerminator } from './build-terminator';
import { BuildInputsService } from './build-inputs.service';
import { BuildParametersService } from './build-parameters.service';
import { BuildSearchQueries } from '../search/build-search.queries';
import { BuildPresenter } from './build-presenter';
import { BuildsRepository } from './builds.repository';
import { BuildLifecycle } from './build-lifecycle';
import { LostBuildAlerts } from './lost-build.alerts';
import { AttemptMarkers } from './attempt-markers';
import { JobStatsService } from '../job-stats/job-stats.service';
import { AttemptsRepository } from './attempts.repository';
import { BuildInputsRepository } from './build-inputs.repository';
import { BuildsQueries } from './builds.queries';
import { PendingDownstreamRepository } from './pending-downstream.repository';

@Module({
  imports: [WebhooksModule, JobsModule],
  providers: [
    AttemptsRepository,
    BuildInputsRepository,
    BuildsQueries,
    PendingDownstreamRepository,
    BuildTerminator,
    BuildsRepository,
    BuildInputsService,
    BuildParametersService,
    BuildSearchQueries,
    BuildPresenter,
    BuildLifecycle,
    LostBuildAlerts,
    AttemptMarkers,
    JobStatsService,
  ],
  exports: [
    AttemptsRepository,
    PendingDownstreamRepository,
    BuildTerminator,
    BuildsRepository,
    BuildInputsService,
    BuildParametersService,
    BuildSearchQueries,
    BuildPresenter,
    BuildLifecycle,
    AttemptMarkers,
    JobStatsService,
  ],
})
export class BuildsModule {}
