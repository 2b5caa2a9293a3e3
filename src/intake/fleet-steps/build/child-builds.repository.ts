import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import type { Build } from '../../../builds/lifecycle/build.entity';
import type { AttemptStatus } from '../../../builds/lifecycle/status';
import { Database } from '../../../platform/database/database';
import type { Sql } from '../../../platform/database/sql';
import type { Transaction } from '../../../platform/database/transaction';
import { ChildBuild } from './child-build.entity';

/** The child's columns are null if retention has deleted it. */
export type FollowedChild = ChildBuild & {
  [Column in 'number' | 'status' | 'startedAt' | 'reason' | 'onLoss']: Build[Column] | null;
} & { job: string; controllerId: number | null; parentAttempt: AttemptStatus; parentMoves: number };

const SELECT_FOLLOWED = `SELECT c.*, j.name AS job, b.number, b.status, b.startedAt, b.reason, b.onLoss, a.openOn AS controllerId,
    p.status AS parentAttempt, p.moving AS parentMoves
  FROM child_builds c STRAIGHT_JOIN jobs j ON j.id = c.jobId STRAIGHT_JOIN attempts p ON p.id = c.attemptId
  LEFT JOIN builds b ON b.id = c.childId LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt`;

/** The table `child_builds`. */
@Injectable()
export class ChildBuildsRepository {
  constructor(private readonly database: Database) {}

  ofQuestions(questionIds: number[], sql: Sql = this.database): Promise<FollowedChild[]> {
    return sql.entities<ChildBuild, FollowedChild>(ChildBuild, `${SELECT_FOLLOWED} WHERE c.questionId IN (?)`, [
      questionIds,
    ]);
  }

  /** The builds of a job that the parent's other attempts made, oldest first. */
  async ofOtherAttempts(tx: Transaction, parentId: number, attemptId: number, jobId: number): Promise<FollowedChild[]> {
    const rows = await tx.manager.findBy(ChildBuild, {
      parentId,
      jobId,
      attemptId: Not(attemptId),
      request: Not(IsNull()),
    });
    if (rows.length === 0) return [];
    const followed = await this.ofQuestions(
      rows.map(({ questionId }) => questionId),
      tx,
    );
    return followed.sort((a, b) => a.id - b.id);
  }

  /** Those whose parent has ended while it still waited for them. */
  orphans(): Promise<ChildBuild[]> {
    return this.database.entities(
      ChildBuild,
      `SELECT c.* FROM child_builds c STRAIGHT_JOIN builds p ON p.id = c.parentId
       WHERE c.stopsChild = TRUE AND p.finishedAt IS NOT NULL LIMIT 100`,
    );
  }

  async buildIdOf(jobId: number, number: number): Promise<number | undefined> {
    const [row] = await this.database.rows<{ id: number }>('SELECT id FROM builds WHERE jobId = ? AND number = ?', [
      jobId,
      number,
    ]);
    return row?.id;
  }

  async insert(tx: Transaction, child: Omit<ChildBuild, 'id'>): Promise<void> {
    await tx.manager.insert(ChildBuild, child);
  }

  async update(tx: Transaction, id: number, changes: Partial<ChildBuild>): Promise<void> {
    await tx.manager.update(ChildBuild, { id }, changes);
  }
}
