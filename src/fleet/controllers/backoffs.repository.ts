import { Injectable } from '@nestjs/common';
import { In, LessThan, LessThanOrEqual } from 'typeorm';
import { clipped } from '../../platform/database/clipped-text';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { Backoff } from './backoff.entity';
import { ALL_JOBS } from './controller.entity';

/** The table `holds`, which has the controllers' backoffs. */
@Injectable()
export class BackoffsRepository {
  constructor(private readonly database: Database) {}

  /** Also those that have run out. Raw, as it runs at every change of the fleet and there may be one for each job. */
  all(): Promise<Backoff[]> {
    return this.database.entities(Backoff, 'SELECT * FROM holds');
  }

  /** The backoffs for all jobs, each with its controller's name. */
  forAllJobs(): Promise<(Backoff & { name: string })[]> {
    return this.database.entities(
      Backoff,
      'SELECT h.*, c.name FROM controllers c STRAIGHT_JOIN holds h ON h.controllerId = c.id AND h.versionId = ?',
      [ALL_JOBS],
    );
  }

  async replaceIfControllerExists(tx: Transaction, backoff: Backoff): Promise<void> {
    const { controllerId, versionId, failures, until, reason, missingPermission } = backoff;
    await tx.execute(
      `REPLACE INTO holds (controllerId, versionId, strikes, until, reason, missingPermission)
       SELECT id, ?, ?, ?, ?, ? FROM controllers WHERE id = ?`,
      [versionId, failures, until, clipped.to(reason), missingPermission, controllerId],
    );
  }

  async deleteOfController(tx: Transaction, controllerId: number): Promise<void> {
    await tx.manager.delete(Backoff, { controllerId });
  }

  async deleteOfVersion(tx: Transaction, controllerId: number, versionId: number): Promise<void> {
    await tx.manager.delete(Backoff, { controllerId, versionId });
  }

  async deleteIfRunOut(tx: Transaction, controllerId: number, versionIds: number[], now: Date): Promise<void> {
    await tx.manager.delete(Backoff, { controllerId, versionId: In(versionIds), until: LessThanOrEqual(now) });
  }

  async deleteRunOutBefore(tx: Transaction, controllerId: number, before: Date): Promise<void> {
    await tx.manager.delete(Backoff, { controllerId, until: LessThan(before) });
  }
}
