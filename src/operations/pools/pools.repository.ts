import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { Pod } from './pod.entity';
import type { LearnedTraits } from './pool';
import { Pool } from './pool.entity';
import type { PoolSpec } from './pools.dto';

/** The table `pools`. */
@Injectable()
export class PoolsRepository {
  constructor(private readonly database: Database) {}

  list(sql: Sql = this.database): Promise<Pool[]> {
    return sql.manager.find(Pool, { order: { name: 'ASC' } });
  }

  /** Leaves out the specs, which may be large. */
  listProblems(): Promise<Pick<Pool, 'name' | 'failure' | 'outage'>[]> {
    return this.database.manager.find(Pool, {
      select: { name: true, failure: true, outage: true },
      order: { name: 'ASC' },
    });
  }

  lock(tx: Transaction, name: string): Promise<Pool | null> {
    return tx.manager.findOne(Pool, { where: { name }, lock: { mode: 'pessimistic_write' } });
  }

  /** For a pool that exists, this also takes back a deletion, ends the backoff and forgets what earlier pods had. */
  async save(
    tx: Transaction,
    { name, spec, revision, createdAt }: Pick<Pool, 'name' | 'spec' | 'revision' | 'createdAt'>,
  ): Promise<void> {
    const fresh = { learned: null, closing: false, failedStarts: 0, failure: null, failedAt: null };
    await tx.upsert(
      Pool,
      [{ name, spec, revision, createdAt, ...fresh }],
      'spec = VALUES(spec), revision = VALUES(revision), learned = NULL, closing = FALSE, strikes = 0, failure = NULL, failedAt = NULL',
    );
  }

  async setSpec(tx: Transaction, name: string, spec: PoolSpec): Promise<void> {
    await tx.execute('UPDATE pools SET spec = ? WHERE name = ?', [JSON.stringify(spec), name]);
  }

  /** Returns whether there is such a pool. */
  async markClosing(name: string): Promise<boolean> {
    return Boolean((await this.database.manager.update(Pool, { name }, { closing: true })).affected);
  }

  async deleteIfClosing(tx: Transaction, name: string): Promise<boolean> {
    return Boolean((await tx.manager.delete(Pool, { name, closing: true })).affected);
  }

  async deleteIfWithoutPods(name: string): Promise<void> {
    await this.database.execute('DELETE FROM pools WHERE name = ? AND name NOT IN (SELECT pool FROM pods)', [name]);
  }

  async setLearnedIfRevision(
    tx: Transaction,
    { name, revision }: Pick<Pool, 'name' | 'revision'>,
    learned: LearnedTraits,
  ): Promise<boolean> {
    return Boolean((await tx.manager.update(Pool, { name, revision }, { learned })).affected);
  }

  /** Pods that were started before the last failure count as that same failure. A pod of an earlier revision doesn't count. */
  async countFailedStart(tx: Transaction, pod: Pod, cause: string, now: Date): Promise<void> {
    await tx.execute(
      `UPDATE pools SET strikes = strikes + 1, failure = ?, failedAt = ?
       WHERE name = ? AND revision = ? AND (failedAt IS NULL OR failedAt <= ?)`,
      [cause, now, pod.pool, pod.revision, pod.createdAt],
    );
  }

  /** A pod of an earlier revision says nothing about the present template, and clears nothing. */
  async clearFailedStarts(tx: Transaction, { pool: name, revision }: Pod): Promise<void> {
    await tx.manager.update(Pool, { name, revision }, { failedStarts: 0, failure: null });
  }

  /** On every pool. Returns whether that changed any. */
  async setOutage(tx: Transaction, outage: string | null): Promise<boolean> {
    return (await tx.execute('UPDATE pools SET outage = ? WHERE NOT outage <=> ?', [outage, outage])) > 0;
  }
}
