import { Injectable } from '@nestjs/common';
import { Database } from '../database/database';
import { isDuplicate } from '../database/database-errors';
import type { Transaction } from '../database/transaction';
import { StoredTaskLease } from './task-lease.entity';

const keyOf = ({ queue, itemId, token }: StoredTaskLease) => ({ queue, itemId, token });

/** The table `task_leases`. */
@Injectable()
export class TaskLeasesRepository {
  constructor(private readonly database: Database) {}

  ofQueue(queue: string): Promise<StoredTaskLease[]> {
    return this.database.manager.findBy(StoredTaskLease, { queue });
  }

  /** False if another lease has the item or the slot. */
  async insertIfFree(tx: Transaction, lease: StoredTaskLease): Promise<boolean> {
    try {
      await tx.manager.insert(StoredTaskLease, lease);
      return true;
    } catch (error) {
      if (isDuplicate(error)) return false;
      throw error;
    }
  }

  async renewIfHeld(lease: StoredTaskLease, renewedAt: Date): Promise<boolean> {
    return (await this.database.manager.update(StoredTaskLease, keyOf(lease), { renewedAt })).affected === 1;
  }

  /**
   * False after a takeover, a restore or a newer program's migration. The lock makes a successor wait, so that it sees all that the holder wrote.
   */
  async lockIfHeld(tx: Transaction, { queue, itemId, token }: StoredTaskLease): Promise<boolean> {
    const held = await tx.rows(
      `SELECT 1 FROM task_leases WHERE queue = ? AND itemId = ? AND token = ? AND ${this.database.identity.unchanged}
       LOCK IN SHARE MODE`,
      [queue, itemId, token],
    );
    return held.length > 0;
  }

  async deleteUnlessRenewed(tx: Transaction, lease: StoredTaskLease): Promise<void> {
    await tx.manager.delete(StoredTaskLease, { ...keyOf(lease), renewedAt: lease.renewedAt });
  }

  async deleteIfHeld(tx: Transaction, lease: StoredTaskLease): Promise<void> {
    await tx.manager.delete(StoredTaskLease, keyOf(lease));
  }
}
