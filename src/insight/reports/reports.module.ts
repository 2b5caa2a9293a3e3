import { Module } from '@nestjs/common';
import { FleetModule } from '../../fleet/fleet.module';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { QueueModule } from '../../queue/queue.module';
import { ReportFactsModule } from './facts/report-facts.module';
import { ReportScopeQueries } from './report-scope.queries';
import { ReportsApi } from './reports.api';
import { ReportsService } from './reports.service';
import { ScopeResolver } from './scope-resolver';

/** The routes under /reports. */
@Module({
  imports: [FleetModule, QueueModule, ReportFactsModule, TenantsModule],
  controllers: [ReportsApi],
  providers: [ReportScopeQueries, ReportsService, ScopeResolver],
})
export class ReportsModule {}
