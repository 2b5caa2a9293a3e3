import { Module } from '@nestjs/common';
import { WebhooksModule } from '../callbacks/callbacks.module';
import { JobsModule } from '../jobs/jobs.module';
import { BuildTerminator } from './broken-builds';
import { BuildInputsService } from './build-inputs';
import { BuildParametersService } from './build-parameters';
import { BuildSearchQueries } from './build-search';
import { BuildPresenter } from './build-views';
import { BuildsRepository } from './builds';
import { BuildLifecycle } from './lifecycle';
import { LostBuildAlerts } from './lost.alerts';
import { AttemptMarkers } from './markers';
import { JobStatsService } from './track-records';

@Module({
  imports: [WebhooksModule, JobsModule],
  providers: [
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
