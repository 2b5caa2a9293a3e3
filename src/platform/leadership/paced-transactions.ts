import { setTimeout as delay } from 'node:timers/promises';
import type { Transaction } from '../database/transaction';
import { NotLeader, type Term } from './term';

/** Short transactions that take at most half of the time, which leaves the database to builds. */
export class PacedTransactions {
  constructor(private readonly term: Term) {}

  async run<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    if (!this.term.working) throw new NotLeader();
    const began = performance.now();
    const result = await this.term.transaction(work);
    await delay(performance.now() - began);
    return result;
  }

  /** Repeats `deleteSome`, which deletes up to `limit` rows and says how many, until none is left. Returns the total. */
  async deleteInBatches(deleteSome: (tx: Transaction, limit: number) => Promise<number>, limit = 200): Promise<number> {
    for (let all = 0; ; all += limit) {
      const deleted = await this.run((tx) => deleteSome(tx, limit));
      if (deleted < limit) return all + deleted;
    }
  }
}
