import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { FactWriter } from './facts/fact-writer';
import { CapacityHistory } from './facts/capacity-history';
import { FactReader } from './facts/fact-reader';
import { NameDictionary } from './facts/name-dictionary';
import { ReportsService } from './reports.service';
import { ReportsApi } from './reports.api';
import { ScopeResolver } from './scope-resolver';

@Module({
  imports: [FleetModule, JobsModule, QueueModule],
  controllers: [ReportsApi],
  providers: [FactWriter, CapacityHistory, FactReader, NameDictionary, ReportsService, ScopeResolver],
})
export class ReportsModule {}
