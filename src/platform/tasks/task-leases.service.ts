import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Clock } from '../database/clock';
import { Database } from '../database/database';
import type { TaskItem, TaskOptions } from './task';
import { TASK_LEASE_MS, TaskLease } from './task-lease';
import type { StoredTaskLease } from './task-lease.entity';
import { TaskLeasesRepository } from './task-leases.repository';

/** Hands out the leases on tasks' items: one for an item, and no more for a group than its limit. */
@Injectable()
export class TaskLeasesService {
  constructor(
    private readonly repository: TaskLeasesRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** The items that some instance is working on. Deletes the leases that have run out. */
  async underWay(queue: string): Promise<StoredTaskLease[]> {
    const leases = await this.repository.ofQueue(queue);
    // A renewal that lies in the future is from before the database's clock was set back.
    const expired = leases.filter(({ renewedAt }) => Math.abs(this.clock.msSince(renewedAt)) > TASK_LEASE_MS);
    for (const lease of expired)
      await this.database.transaction((tx) => this.repository.deleteUnlessRenewed(tx, lease));
    return leases.filter((lease) => !expired.includes(lease));
  }

  /** Null if another worker has the item, or its group is at its limit. */
  async acquire({ queue, groupLimit }: TaskOptions, { id: itemId, groupId }: TaskItem): Promise<TaskLease | null> {
    const underWay = await this.underWay(queue);
    if (underWay.some((lease) => lease.itemId === itemId)) return null;
    for (let slot = 0; slot < groupLimit; slot++) {
      if (underWay.some((lease) => lease.groupId === groupId && lease.slot === slot)) continue;
      const validUntil = performance.now() + TASK_LEASE_MS;
      const stored = { queue, itemId, groupId, slot, token: randomUUID(), renewedAt: this.clock.now() };
      if (await this.database.transaction((tx) => this.repository.insertIfFree(tx, stored)))
        return new TaskLease(stored, validUntil, this.repository, this.database, this.clock);
    }
    return null;
  }
}
