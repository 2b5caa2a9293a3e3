import { Module } from '@nestjs/common';
import { BuildsModule } from '../../../builds/lifecycle/builds.module';
import { FleetModule } from '../../../fleet/fleet.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { CapacityHistory } from './capacity-history';
import { ControllerSpanRepository } from './controller-span.repository';
import { FactReader } from './fact-reader';
import { FactSources } from './fact-sources';
import { FactWriter } from './fact-writer';
import { NameDictionary } from './name-dictionary';
import { ReportBlockRepository } from './report-block.repository';
import { ReportNameRepository } from './report-name.repository';
import { UncountedRowsQueries } from './uncounted-rows.queries';

/** Keeps what reports are made from: a packed fact for each build and attempt, and the fleet's capacity over time. */
@Module({
  imports: [BuildsModule, FleetModule, JobsModule],
  providers: [
    CapacityHistory,
    ControllerSpanRepository,
    FactReader,
    FactSources,
    FactWriter,
    NameDictionary,
    ReportBlockRepository,
    ReportNameRepository,
    UncountedRowsQueries,
  ],
  exports: [CapacityHistory, ControllerSpanRepository, FactReader, FactSources, NameDictionary],
})
export class ReportFactsModule {}
