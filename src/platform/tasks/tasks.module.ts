import { Module } from '@nestjs/common';
import { TaskLeasesRepository } from './task-leases.repository';
import { TaskLeasesService } from './task-leases.service';
import { TaskQueues } from './task-queues';
import { TaskTransport } from './task-transport';

/** Background work that any instance may do, on BullMQ workers. `task.ts` says what a kind of task must provide. */
@Module({
  providers: [TaskLeasesRepository, TaskLeasesService, TaskQueues, TaskTransport],
  exports: [TaskQueues],
})
export class TasksModule {}
