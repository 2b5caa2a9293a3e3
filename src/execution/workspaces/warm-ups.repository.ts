import { Injectable } from '@nestjs/common';
import { In, Not } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { WarmUp } from './warm-up.entity';

/** The table `warm_ups`. */
@Injectable()
export class WarmUpsRepository {
  constructor(private readonly database: Database) {}

  ofJob(jobId: number): Promise<WarmUp[]> {
    return this.database.manager.findBy(WarmUp, { jobId });
  }

  /** Passes over a controller that has been removed, or that has a warm-up of the job already. */
  async addWaiting(tx: Transaction, jobId: number, controllerIds: number[], now: Date): Promise<void> {
    await tx.execute(
      `INSERT IGNORE INTO warm_ups (jobId, controllerId, status, changedAt)
       SELECT ?, id, 'waiting', ? FROM controllers WHERE id IN (?)`,
      [jobId, now, controllerIds],
    );
  }

  /** Returns whether the warm-up still exists. */
  async update(tx: Transaction, id: number, changes: Partial<WarmUp>): Promise<boolean> {
    return Boolean((await tx.manager.update(WarmUp, { id }, changes)).affected);
  }

  async deleteUnlessRunning(tx: Transaction, jobIds: number[]): Promise<void> {
    await tx.manager.delete(WarmUp, { jobId: In(jobIds), status: Not('running') });
  }
}
