import { Module } from '@nestjs/common';
import { TenantsModule } from '../../gateway/tenants/tenants.module';
import { JobsModule } from '../../jobs/jobs.module';
import { QueueModule } from '../../queue/queue.module';
import { SchedulerModule } from '../../scheduler/scheduler.module';
import { BacklogLimiter } from './backlog-limiter';
import { PausesApi } from './pauses.api';
import { SchedulingApi } from './scheduling.api';
import { ThrottlesApi } from './throttles.api';

/** Backlog limits, pauses, throttle categories and the fleet's scheduling settings. */
@Module({
  imports: [JobsModule, QueueModule, SchedulerModule, TenantsModule],
  controllers: [PausesApi, SchedulingApi, ThrottlesApi],
  providers: [BacklogLimiter],
  exports: [BacklogLimiter],
})
export class FlowControlModule {}
