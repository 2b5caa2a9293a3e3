import { Injectable } from '@nestjs/common';
import { In } from 'typeorm';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import { Milestone } from './milestone.entity';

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

  async settle(tx: Transaction, buildId: number): Promise<void> {
    await tx.manager.update(Milestone, { buildId }, { settled: true });
  }
}
