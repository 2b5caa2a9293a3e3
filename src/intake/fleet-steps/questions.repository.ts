import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/transaction';
import { StoredQuestion } from './question.entity';

/** The table `questions`. Only the leader writes it. */
@Injectable()
export class QuestionsRepository {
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
