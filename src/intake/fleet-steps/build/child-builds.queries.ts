import { Injectable } from '@nestjs/common';
import type { Build } from '../../../builds/lifecycle/build.entity';
import type { AttemptStatus } from '../../../builds/lifecycle/status';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import { ChildBuild } from './child-build.entity';

/** The child's columns are null if retention has deleted it. */
export type FollowedChild = ChildBuild & {
  [Column in 'number' | 'status' | 'startedAt' | 'reason' | 'onLoss']: Build[Column] | null;
} & { job: string; controllerId: number | null; parentAttempt: AttemptStatus; parentMoves: number };

const selectFollowed = (sql: Sql, where: string, values: unknown[]) =>
  sql.entities<ChildBuild, FollowedChild>(
    ChildBuild,
    `SELECT c.*, j.name AS job, b.number, b.status, b.startedAt, b.reason, b.onLoss, a.openOn AS controllerId,
       p.status AS parentAttempt, p.moving AS parentMoves
     FROM child_builds c STRAIGHT_JOIN jobs j ON j.id = c.jobId STRAIGHT_JOIN attempts p ON p.id = c.attemptId
     LEFT JOIN builds b ON b.id = c.childId LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
     WHERE ${where} ORDER BY c.id`,
    values,
  );

/** Reads children with their builds and their parents. */
@Injectable()
export class ChildBuildsQueries {
  constructor(private readonly database: Database) {}

  ofQuestions(questionIds: number[], sql: Sql = this.database): Promise<FollowedChild[]> {
    return selectFollowed(sql, 'c.questionId IN (?)', [questionIds]);
  }

  /** The builds of a job that the parent's other attempts made, oldest first. */
  ofOtherAttempts(sql: Sql, parentId: number, attemptId: number, jobId: number): Promise<FollowedChild[]> {
    const where = 'c.parentId = ? AND c.jobId = ? AND c.attemptId <> ? AND c.request IS NOT NULL';
    return selectFollowed(sql, where, [parentId, jobId, attemptId]);
  }

  /** Those whose parent has ended while it still waited for them. */
  orphans(): Promise<FollowedChild[]> {
    const hasEnded = '(SELECT finishedAt FROM builds WHERE id = c.parentId) IS NOT NULL';
    return selectFollowed(this.database, `c.stopsChild = TRUE AND ${hasEnded}`, []);
  }

  async buildIdOf(jobId: number, number: number): Promise<number | undefined> {
    const statement = 'SELECT id FROM builds WHERE jobId = ? AND number = ?';
    return (await this.database.rows<{ id: number }>(statement, [jobId, number]))[0]?.id;
  }
}
