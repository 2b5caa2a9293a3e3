import { Module } from '@nestjs/common';
import { BuildsModule } from '../../builds/lifecycle/builds.module';
import { QueueModule } from '../../queue/queue.module';
import { LocksModule } from '../../scheduler/locks/locks.module';
import { LockBreaker } from './lock-breaker';
import { LocksApi } from './locks.api';
import { ResourcesApi } from './resources.api';
import { ResourcesService } from './resources.service';

/** The routes for locks and lockable resources. */
@Module({
  imports: [BuildsModule, LocksModule, QueueModule],
  controllers: [LocksApi, ResourcesApi],
  providers: [LockBreaker, ResourcesService],
})
export class LocksApiModule {}
