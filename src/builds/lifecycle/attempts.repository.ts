import { Injectable } from '@nestjs/common';
import { In, IsNull, Not } from 'typeorm';
import { Database } from '../../platform/database/database';
import { type Sql, whereAll } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { batched } from '../../platform/util/batched';
import { groupBy } from '../../platform/util/group-by';
import { Attempt, ATTEMPT_STATE_COLUMNS, type AttemptState, type OpenAttempt } from './attempt.entity';
import type { BuildResult } from './status';

const SELECT_OF_BUILDS = 'SELECT * FROM attempts WHERE buildId IN (?) ORDER BY id';
const LOCK_OPEN = `SELECT ${ATTEMPT_STATE_COLUMNS.join(', ')} FROM attempts FORCE INDEX (PRIMARY)
  WHERE id IN (?) AND openOn IS NOT NULL FOR UPDATE`;

/**
 * The table `attempts`. Only `BuildLifecycle` changes an attempt's status. What runs for every build or poll is written
 * by hand, so that many builds can share a statement.
 */
@Injectable()
export class AttemptsRepository {
  /** One controller's open attempts, read after the call. Polls that end together share a query. */
  readonly openOn = batched(async (controllerIds: readonly number[]) => {
    const open = groupBy(await this.findOpen({ controllerIds: [...controllerIds] }), (it) => it.controllerId);
    return controllerIds.map((id) => open.get(id) ?? []);
  });

  constructor(private readonly database: Database) {}

  /** The attempts that hold slots, oldest first. */
  findOpen(only: { controllerIds?: number[]; unsent?: true } = {}): Promise<OpenAttempt[]> {
    const [where, values] = whereAll({
      'a.openOn IN (?)': only.controllerIds,
      'a.sentAt IS NULL AND a.status = ?': only.unsent && 'starting',
    });
    const index = only.unsent ? 'by_ending' : 'open_attempts';
    return this.database.entities<Attempt, OpenAttempt>(
      Attempt,
      `SELECT a.*, b.stopReason, b.onLoss FROM attempts a FORCE INDEX (${index}) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.openOn > 0 AND ${where} ORDER BY a.id`,
      values,
    );
  }

  findById(id: number): Promise<Attempt | null> {
    return this.database.manager.findOneBy(Attempt, { id });
  }

  findByNumber(sql: Sql, buildId: number, number: number): Promise<Attempt | null> {
    return sql.manager.findOneBy(Attempt, { buildId, number });
  }

  /** Oldest first. */
  ofBuild(buildId: number): Promise<Attempt[]> {
    return this.ofBuilds(this.database, [buildId]);
  }

  async ofBuilds(sql: Sql, buildIds: number[]): Promise<Attempt[]> {
    return buildIds.length > 0 ? sql.entities(Attempt, SELECT_OF_BUILDS, [buildIds]) : [];
  }

  /** As `ofBuild`, in a statement that the transaction's builds share. */
  ofBuildInStep(tx: Transaction, buildId: number): Promise<Attempt[]> {
    return tx.rowsFor<Attempt>(SELECT_OF_BUILDS, 'buildId', buildId, Attempt);
  }

  countLost(tx: Transaction, buildId: number): Promise<number> {
    return tx.manager.countBy(Attempt, { buildId, status: 'lost' });
  }

  /** The result of an attempt's execution, if that is known and the attempt was not being moved. */
  async outcomeOf(tx: Transaction, buildId: number, number: number): Promise<BuildResult | undefined> {
    const where = { buildId, number, outcome: Not(IsNull()), moving: false };
    return (await tx.manager.findOne(Attempt, { select: { id: true, outcome: true }, where }))?.outcome ?? undefined;
  }

  /**
   * Whether one of the job's last 200 builds with the same version and values has succeeded on the attempt's
   * controller.
   */
  async hasSameBuildSucceeded({ buildId, jobId, controllerId }: Attempt): Promise<boolean> {
    const found = await this.database.rows(
      `SELECT 1 FROM (SELECT id FROM builds FORCE INDEX (by_job) WHERE jobId = ? ORDER BY id DESC LIMIT 200) recent
       STRAIGHT_JOIN attempts a ON a.buildId = recent.id AND a.controllerId = ? AND a.status = 'succeeded'
       STRAIGHT_JOIN builds b ON b.id = a.buildId
       STRAIGHT_JOIN builds own ON own.id = ? AND own.versionId = b.versionId AND own.parameters = b.parameters LIMIT 1`,
      [jobId, controllerId, buildId],
    );
    return found.length > 0;
  }

  /** Their ids rise in the order given. */
  add(tx: Transaction, attempts: Partial<Attempt>[]): Promise<void> {
    return tx.add(Attempt, attempts);
  }

  async lockIfOpen(tx: Transaction, id: number): Promise<AttemptState | undefined> {
    return (await tx.rowsFor<AttemptState>(LOCK_OPEN, 'id', id, Attempt))[0];
  }

  /** Keeps the attempt from being closed until the transaction ends. False if it is closed already. */
  async keepOpen(tx: Transaction, id: number): Promise<boolean> {
    const statement =
      'SELECT id FROM attempts FORCE INDEX (PRIMARY) WHERE id IN (?) AND openOn IS NOT NULL LOCK IN SHARE MODE';
    return (await tx.rowsFor<{ id: number }>(statement, 'id', id)).length > 0;
  }

  updateLocked(tx: Transaction, id: number, changes: Partial<Attempt>): Promise<void> {
    return tx.set(Attempt, id, changes);
  }

  /**
   * Its status becomes its execution's result if that is known, and otherwise `withdrawn` or, once it was sent, `lost`.
   */
  async closeIfOpen(
    tx: Transaction,
    { buildId, number }: Pick<Attempt, 'buildId' | 'number'>,
    reason: string,
    finishedAt: Date,
  ): Promise<void> {
    await tx.execute(
      `UPDATE attempts SET status = COALESCE(outcome, IF(sentAt IS NULL, 'withdrawn', 'lost')), reason = ?, openOn = NULL,
         finishedAt = ? WHERE buildId = ? AND number = ? AND openOn IS NOT NULL`,
      [reason, finishedAt, buildId, number],
    );
  }

  /** For attempts whose executions lie in a copy that is being renamed on its controller. */
  async setCopyName(tx: Transaction, ids: number[], job: string): Promise<void> {
    await tx.manager.update(Attempt, { id: In(ids) }, { job });
  }

  /** Changes nothing, and returns false, if reports have counted any of them already. */
  async markCountedIfAllUncounted(tx: Transaction, ids: number[]): Promise<boolean> {
    const statement = 'SELECT id FROM attempts FORCE INDEX (PRIMARY) WHERE id IN (?) AND counted = FALSE FOR UPDATE';
    if ((await tx.rows(statement, [ids])).length < ids.length) return false;
    await tx.execute('UPDATE attempts FORCE INDEX (PRIMARY) SET counted = TRUE WHERE id IN (?)', [ids]);
    return true;
  }
}
