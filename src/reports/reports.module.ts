import { Module } from '@nestjs/common';
import { FleetModule } from '../fleet/fleet.module';
import { JobsModule } from '../jobs/jobs.module';
import { QueueModule } from '../queue/queue.module';
import { Bookkeeper } from './bookkeeper';
import { Capacity } from './capacity';
import { Ledger } from './ledger';
import { Names } from './names';
import { Reports } from './reports';
import { ReportsApi } from './reports.api';
import { Scopes } from './scope';

@Module({
  imports: [FleetModule, JobsModule, QueueModule],
  controllers: [ReportsApi],
  providers: [Bookkeeper, Capacity, Ledger, Names, Reports, Scopes],
})
export class ReportsModule {}
