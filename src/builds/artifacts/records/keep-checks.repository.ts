import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import { KeepCheck } from './keep-check.entity';

const AT_ONCE = 50;

type CheckRound = Pick<KeepCheck, 'buildId' | 'round'>;

/** The table `keep_checks`. */
@Injectable()
export class KeepChecksRepository {
  constructor(private readonly database: Database) {}

  exists(buildId: number): Promise<boolean> {
    return this.database.manager.existsBy(KeepCheck, { buildId });
  }

  /** One of the checks that a controller keeps refusing. */
  findRefused(): Promise<KeepCheck | null> {
    return this.database.manager.findOneBy(KeepCheck, { refusal: Not(IsNull()) });
  }

  /** For a build whose `keepForever` has just changed. */
  startRound(tx: Transaction, buildId: number, dueAt: Date): Promise<void> {
    const again = 'round = round + 1, mayClear = TRUE, dueAt = VALUES(dueAt)';
    return tx.upsert(KeepCheck, [{ buildId, mayClear: true, dueAt }], again);
  }

  /** Adds checks for some of the builds whose artifacts have been waiting for their transfer since before that time. */
  async addForWaitingTransfers(requestedBefore: Date, dueAt: Date): Promise<void> {
    const waiting = await this.database.rows<{ buildId: number }>(
      `SELECT c.buildId FROM artifact_copies c FORCE INDEX (due) LEFT JOIN keep_checks k ON k.buildId = c.buildId
       WHERE c.status = 'pending' AND c.expected AND c.requestedAt < ? AND k.buildId IS NULL LIMIT ${AT_ONCE}`,
      [requestedBefore],
    );
    const rows = waiting.map(({ buildId }) => [buildId, dueAt]);
    if (rows.length > 0)
      await this.database.execute('INSERT IGNORE INTO keep_checks (buildId, dueAt) VALUES ?', [rows]);
  }

  async updateIfSameRound(tx: Transaction, { buildId, round }: CheckRound, changes: Partial<KeepCheck>): Promise<void> {
    await tx.manager.update(KeepCheck, { buildId, round }, changes);
  }

  async deleteIfSameRound(tx: Transaction, { buildId, round }: CheckRound): Promise<void> {
    await tx.manager.delete(KeepCheck, { buildId, round });
  }
}
