import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Leadership } from '../leadership/leadership';
import { Standby } from '../leadership/standby';
import { Loops } from '../loops/loops';
import type { Task, TaskOptions } from './task';
import { TaskLeasesService } from './task-leases.service';
import { TaskQueue } from './task-queue';
import { TaskTransport } from './task-transport';

/**
 * Where a module registers its kind of task. Starts the workers once the instance is off standby, and stops them at
 * shutdown.
 */
@Injectable()
export class TaskQueues implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly queues: TaskQueue[] = [];

  constructor(
    private readonly transport: TaskTransport,
    private readonly leases: TaskLeasesService,
    private readonly loops: Loops,
    private readonly standby: Standby,
    private readonly leadership: Leadership,
  ) {}

  register(options: TaskOptions, task: Task): TaskQueue {
    const queue = new TaskQueue(options, task, this.transport, this.leases, this.loops);
    this.queues.push(queue);
    return queue;
  }

  onApplicationBootstrap(): void {
    const sweepAll = () => this.queues.forEach((queue) => queue.sweepNow());
    void this.standby.ended.then(sweepAll);
    // Whether a task is enabled may depend on leading.
    this.leadership.onTermStart(sweepAll);
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.queues.map((queue) => queue.close()));
  }
}
