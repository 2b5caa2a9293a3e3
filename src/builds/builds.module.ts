import { Module } from '@nestjs/common';
import { CallbacksModule } from '../callbacks/callbacks.module';
import { JobsModule } from '../jobs/jobs.module';
import { BrokenBuilds } from './broken-builds';
import { BuildInputs } from './build-inputs';
import { BuildParameters } from './build-parameters';
import { BuildSearch } from './build-search';
import { BuildViews } from './build-views';
import { Builds } from './builds';
import { Lifecycle } from './lifecycle';
import { LostBuildAlerts } from './lost.alerts';
import { Markers } from './markers';
import { TrackRecords } from './track-records';

@Module({
  imports: [CallbacksModule, JobsModule],
  providers: [
    BrokenBuilds,
    Builds,
    BuildInputs,
    BuildParameters,
    BuildSearch,
    BuildViews,
    Lifecycle,
    LostBuildAlerts,
    Markers,
    TrackRecords,
  ],
  exports: [
    BrokenBuilds,
    Builds,
    BuildInputs,
    BuildParameters,
    BuildSearch,
    BuildViews,
    Lifecycle,
    Markers,
    TrackRecords,
  ],
})
export class BuildsModule {}
