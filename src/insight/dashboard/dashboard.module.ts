import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { FleetModule } from '../../fleet/fleet.module';
import { IntakeModule } from '../../intake/intake.module';
import { JobsModule } from '../../jobs/jobs.module';
import { DashboardSite } from './dashboard-site';
import { DashboardApi } from './dashboard.api';
import { DashboardQueries } from './dashboard.queries';
import { JobSearch } from './job-search';
import { SlotOverview } from './slot-overview';

/** Serves the dashboard, which is built from web/, and the routes that only it needs. */
@Module({
  imports: [BuildsModule, FleetModule, IntakeModule, JobsModule],
  controllers: [DashboardApi],
  providers: [DashboardQueries, DashboardSite, JobSearch, SlotOverview],
  exports: [SlotOverview],
})
export class DashboardModule {}
