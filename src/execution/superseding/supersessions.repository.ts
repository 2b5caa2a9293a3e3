import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/transaction';
import { Supersession } from './supersession.entity';

/** The table `supersessions`. */
@Injectable()
export class SupersessionsRepository {
  /** A milestone interrupts a build anew each time, and `abortPrevious` only once. */
  add(tx: Transaction, buildIds: number[], byNumber: number, milestone: boolean): Promise<void> {
    return tx.upsert(
      Supersession,
      buildIds.map((buildId) => ({ buildId, byNumber, milestone })),
      milestone
        ? 'byNumber = VALUES(byNumber), milestone = TRUE, round = round + 1, toldAttempt = 0'
        : 'buildId = buildId',
    );
  }

  async markTold(tx: Transaction, { buildId, round }: Supersession, toldAttempt: number): Promise<void> {
    await tx.manager.update(Supersession, { buildId, round }, { toldAttempt });
  }

  async delete(tx: Transaction, buildId: number): Promise<void> {
    await tx.manager.delete(Supersession, { buildId });
  }
}
