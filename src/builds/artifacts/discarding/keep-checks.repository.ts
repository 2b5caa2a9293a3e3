import { Injectable } from '@nestjs/common';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';

const AT_ONCE = 50;

/** A row of `keep_checks`, with what decides it. */
export interface DueKeepCheck {
  buildId: number;
  jobId: number;
  tenant: string;
  /** Rises whenever someone changes `keepForever`, so that a check which read the old value settles nothing. */
  round: number;
  mayClear: boolean;
  keepForever: boolean;
  finishedAt: Date | null;
  copyPending: boolean;
}

/** Which builds are kept for ever, and whose executions have yet to be told so on their controllers. */
@Injectable()
export class KeepChecksRepository {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async setKeepForever(buildId: number, keepForever: boolean): Promise<void> {
    await this.database.transaction(async (tx) => {
      await tx.update('builds', { keepForever }, 'id = ?', [buildId]);
      await tx.execute(
        `INSERT INTO keep_checks (buildId, mayClear, dueAt) VALUES (?, TRUE, ?)
         ON DUPLICATE KEY UPDATE round = round + 1, mayClear = TRUE, dueAt = VALUES(dueAt)`,
        [buildId, this.clock.now()],
      );
    });
  }

  async has(buildId: number): Promise<boolean> {
    return (await this.database.rows('SELECT 1 FROM keep_checks WHERE buildId = ?', [buildId])).length > 0;
  }

  /** For an execution that has `keepLog`, as a script or a person can set it. One with a check has it from us. */
  async adoptKeepLog(buildId: number): Promise<void> {
    await this.database.execute(
      'UPDATE builds SET keepForever = TRUE WHERE id = ? AND NOT EXISTS (SELECT 1 FROM keep_checks WHERE buildId = ?)',
      [buildId, buildId],
    );
  }

  /** Adds a check for builds whose artifacts have waited this long to be copied. */
  async addWaitingCopies(waitedMs: number): Promise<void> {
    const waiting = await this.database.rows<{ buildId: number }>(
      `SELECT c.buildId FROM artifact_copies c FORCE INDEX (due) LEFT JOIN keep_checks k ON k.buildId = c.buildId
       WHERE c.status = 'pending' AND c.expected AND c.requestedAt < ? AND k.buildId IS NULL LIMIT ${AT_ONCE}`,
      [this.clock.in(-waitedMs)],
    );
    const rows = waiting.map(({ buildId }) => [buildId, this.clock.now()]);
    if (rows.length > 0)
      await this.database.execute('INSERT IGNORE INTO keep_checks (buildId, dueAt) VALUES ?', [rows]);
  }

  async due(notOfBuilds: unknown[]): Promise<DueKeepCheck[]> {
    const rows = await this.database.rows<DueKeepCheck & { status: string | null }>(
      `SELECT k.buildId, k.round, k.mayClear, b.jobId, b.tenant, b.keepForever, b.finishedAt, c.status
       FROM keep_checks k STRAIGHT_JOIN builds b ON b.id = k.buildId
       LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt LEFT JOIN artifact_copies c ON c.attemptId = a.id
       WHERE (k.dueAt <= ? OR (k.dueAt IS NULL AND NOT (c.status <=> 'pending'))) AND k.buildId NOT IN (?)
       ORDER BY k.dueAt LIMIT ${AT_ONCE}`,
      [this.clock.now(), notOfBuilds],
    );
    return rows.map(({ status, ...check }) => ({ ...check, copyPending: status === 'pending' }));
  }

  async change(
    tx: Transaction,
    { buildId, round }: DueKeepCheck,
    changes: { mayClear?: true; dueAt?: Date | null; refusal?: string | null },
  ): Promise<void> {
    await tx.update('keep_checks', changes, 'buildId = ? AND round = ?', [buildId, round]);
  }

  async remove(tx: Transaction, { buildId, round }: DueKeepCheck): Promise<void> {
    await tx.execute('DELETE FROM keep_checks WHERE buildId = ? AND round = ?', [buildId, round]);
  }

  /** One of the checks that a controller keeps refusing. */
  refused(): Promise<{ buildId: number; refusal: string }[]> {
    return this.database.rows('SELECT buildId, refusal FROM keep_checks WHERE refusal IS NOT NULL LIMIT 1');
  }
}
