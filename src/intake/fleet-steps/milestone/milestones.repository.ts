import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { Reached } from './milestone-order';
import { Milestone } from './milestone.entity';

export type BuildReached = Reached & Pick<Milestone, 'buildId' | 'jobId'>;

/** The table `milestones`. */
@Injectable()
export class MilestonesRepository {
  constructor(private readonly database: Database) {}

  has(tx: Transaction, questionId: number): Promise<boolean> {
    return tx.manager.existsBy(Milestone, { questionId });
  }

  add(tx: Transaction, milestone: Milestone): Promise<void> {
    return tx.add(Milestone, [milestone]);
  }

  async passedAmong(questionIds: number[]): Promise<number[]> {
    const rows = await this.database.manager.findBy(Milestone, { questionId: In(questionIds), passed: true });
    return rows.map(({ questionId }) => questionId);
  }

  /** By attempt id, the highest ordinal of each of those that has reached any. */
  async positionsOf(tx: Transaction, attemptIds: number[]): Promise<Map<number, number>> {
    const rows = await tx.manager.find(Milestone, { where: { attemptId: In(attemptIds) }, order: { ordinal: 'ASC' } });
    return new Map(rows.map(({ attemptId, ordinal }) => [attemptId, ordinal]));
  }

  newerThan(tx: Transaction, jobId: number, number: number): Promise<BuildReached[]> {
    return this.reached(tx, 'm.jobId = ? AND m.number > ?', [jobId, number]);
  }

  /** The builds that have reached a milestone, and whose end has yet to be acted on. */
  unsettled(): Promise<BuildReached[]> {
    return this.reached(this.database, 'm.settled = FALSE', []);
  }

  async settle(tx: Transaction, buildId: number): Promise<void> {
    await tx.manager.update(Milestone, { buildId }, { settled: true });
  }

  private async reached(sql: Database | Transaction, condition: string, values: number[]): Promise<BuildReached[]> {
    const rows = await sql.rows<Omit<BuildReached, 'ended'> & { finishedAt: Date | null }>(
      `SELECT m.buildId, m.jobId, m.number, MAX(m.ordinal) AS ordinal, b.finishedAt
       FROM milestones m STRAIGHT_JOIN builds b ON b.id = m.buildId
       WHERE ${condition} GROUP BY m.buildId, m.jobId, m.number, b.finishedAt`,
      values,
    );
    return rows.map(({ finishedAt, ...row }) => ({ ...row, ordinal: Number(row.ordinal), ended: finishedAt !== null }));
  }
}
