import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { QueueModule } from '../../queue/queue.module';
import { ReportFactsModule } from './facts/report-facts.module';
import { ReportsApi } from './reports.api';
import { ReportsService } from './reports.service';
import { ScopeResolver } from './scope-resolver';

/** The routes under /reports. */
@Module({
  imports: [FleetModule, QueueModule, ReportFactsModule],
  controllers: [ReportsApi],
  providers: [ReportsService, ScopeResolver],
})
export class ReportsModule {}
