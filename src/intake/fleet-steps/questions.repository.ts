import { Injectable } from '@nestjs/common';
import type { AttemptStatus } from '../../builds/lifecycle/status';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { StoredQuestion } from './question.entity';

/** An open question, with what its attempt says of its execution. */
export type OpenRow = StoredQuestion & { job: string; marker: string; attemptStatus: AttemptStatus };

/** The table `questions`. Only the leader writes it. */
@Injectable()
export class QuestionsRepository {
  constructor(private readonly database: Database) {}

  findOpen(): Promise<OpenRow[]> {
    return this.database.entities<StoredQuestion, OpenRow>(
      StoredQuestion,
      `SELECT q.*, a.job, a.marker, a.status AS attemptStatus FROM questions q STRAIGHT_JOIN attempts a ON a.id = q.attemptId
       WHERE q.open = TRUE ORDER BY q.id`,
    );
  }

  /** One that was closed is opened again: after a crash, Jenkins may resume a Pipeline from an earlier state. */
  async open(tx: Transaction, question: Omit<StoredQuestion, 'id' | 'open'>): Promise<void> {
    const { attemptId, key } = question;
    const { affected } = await tx.manager.update(StoredQuestion, { attemptId, key }, { open: true });
    if (!affected) await tx.manager.insert(StoredQuestion, { ...question, open: true });
  }

  async close(tx: Transaction, id: number): Promise<void> {
    await tx.manager.update(StoredQuestion, { id }, { open: false });
  }
}
