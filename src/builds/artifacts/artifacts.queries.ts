import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import { KB } from '../../platform/util/sizes';
import { Attempt } from '../lifecycle/attempt.entity';
import { BUILD_RESULTS } from '../lifecycle/status';
import type { TransferStatus } from './records/artifact-transfer.entity';
import type { ExecutedAttempt } from './records/execution-access';

/** Lists up to this size are read many at a time. */
const SHORT_LIST_BYTES = 32 * KB;

const LISTS_OF_LATEST_ATTEMPTS = `FROM builds b STRAIGHT_JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
  STRAIGHT_JOIN artifact_lists l ON l.attemptId = a.id`;

/** An attempt, with what decides whether its execution may be deleted. */
export type AttemptWithArtifacts = ExecutedAttempt & { keepForever: boolean; copyStatus: TransferStatus | null };

/** Reads that join what is recorded about artifacts with builds and attempts. */
@Injectable()
export class ArtifactsQueries {
  constructor(private readonly database: Database) {}

  async listedPathsOf(buildId: number): Promise<string[]> {
    const statement = `SELECT l.paths ${LISTS_OF_LATEST_ATTEMPTS} WHERE b.id = ?`;
    const [row] = await this.database.rows<{ paths: string }>(statement, [buildId]);
    return JSON.parse(row?.paths ?? '[]') as string[];
  }

  /** In the order of the ids. Null stands for a list that is long. */
  async shortListsOf(buildIds: readonly number[]): Promise<(string[] | null)[]> {
    const rows = await this.database.rows<{ id: number; paths: string }>(
      `SELECT b.id, IF(LENGTH(l.paths) > ${SHORT_LIST_BYTES}, 'null', l.paths) AS paths ${LISTS_OF_LATEST_ATTEMPTS} WHERE b.id IN (?)`,
      [buildIds],
    );
    const lists = new Map(rows.map(({ id, paths }) => [id, paths]));
    return buildIds.map((id) => JSON.parse(lists.get(id) ?? '[]') as string[] | null);
  }

  attemptsOf(buildIds: number[]): Promise<AttemptWithArtifacts[]> {
    return this.attempts('WHERE a.buildId IN (?)', [[0, ...buildIds]]);
  }

  /**
   * The builds' last attempts on the controller that may have artifacts which the store lacks, and all those of
   * `versionIds`.
   */
  attemptsNotWhollyStored(controllerId: number, versionIds: number[]): Promise<AttemptWithArtifacts[]> {
    return this.attempts(
      `LEFT JOIN artifact_lists l ON l.attemptId = a.id
       WHERE a.controllerId = ? AND a.number = b.attempt AND a.executionNumber IS NOT NULL AND a.status IN (?)
         AND (c.status IN (?) OR (c.status IS NULL AND l.attemptId IS NOT NULL) OR a.versionId IN (?)) ORDER BY a.buildId`,
      [controllerId, BUILD_RESULTS, ['pending', 'partial', 'failed'], [0, ...versionIds]],
    );
  }

  async versionsRunOn(controllerId: number): Promise<number[]> {
    const statement = 'SELECT DISTINCT versionId FROM attempts WHERE controllerId = ?';
    return (await this.database.rows<{ versionId: number }>(statement, [controllerId])).map((row) => row.versionId);
  }

  private async attempts(rest: string, values: unknown[]): Promise<AttemptWithArtifacts[]> {
    const attempts = await this.database.entities<Attempt, AttemptWithArtifacts>(
      Attempt,
      `SELECT a.*, b.keepForever, c.status AS copyStatus FROM attempts a
       STRAIGHT_JOIN builds b ON b.id = a.buildId LEFT JOIN artifact_copies c ON c.attemptId = a.id ${rest}`,
      values,
    );
    return attempts.map((attempt) => Object.assign(attempt, { keepForever: Boolean(attempt.keepForever) }));
  }
}
