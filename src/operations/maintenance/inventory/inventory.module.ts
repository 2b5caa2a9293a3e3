import { Module } from '@nestjs/common';
import { FleetModule } from '../../../fleet/fleet.module';
import { JobsModule } from '../../../jobs/jobs.module';
import { InventoryReader } from './inventory-reader';
import { ReadinessApi } from './readiness.api';

/** What each controller has installed, and whether that is enough for a job. */
@Module({
  imports: [FleetModule, JobsModule],
  controllers: [ReadinessApi],
  providers: [InventoryReader],
  exports: [InventoryReader],
})
export class InventoryModule {}
