import { Module } from '@nestjs/common';
import { FleetModule } from '../../../fleet/fleet.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { CapacityHistory } from './capacity-history';
import { ControllerSpanRepository } from './controller-span.repository';
import { FactReader } from './fact-reader';
import { FactWriter } from './fact-writer';
import { NameDictionary } from './name-dictionary';
import { ReportBlockRepository } from './report-block.repository';
import { ReportNameRepository } from './report-name.repository';

/** Keeps what reports are made from: a packed fact for each build and attempt, and the fleet's capacity over time. */
@Module({
  imports: [FleetModule, JobsModule],
  providers: [
    CapacityHistory,
    ControllerSpanRepository,
    FactReader,
    FactWriter,
    NameDictionary,
    ReportBlockRepository,
    ReportNameRepository,
  ],
  exports: [CapacityHistory, ControllerSpanRepository, FactReader, NameDictionary],
})
export class ReportFactsModule {}
