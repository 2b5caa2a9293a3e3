import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { FactWriter } from './bookkeeper';
import { CapacityHistory } from './capacity';
import { FactReader } from './ledger';
import { NameDictionary } from './names';
import { ReportsService } from './reports';
import { ReportsApi } from './reports.api';
import { ScopeResolver } from './scope';

@Module({
  imports: [FleetModule, JobsModule, QueueModule],
  controllers: [ReportsApi],
  providers: [FactWriter, CapacityHistory, FactReader, NameDictionary, ReportsService, ScopeResolver],
})
export class ReportsModule {}
