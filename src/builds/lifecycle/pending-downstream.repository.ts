import { Injectable } from '@nestjs/common';
import type { Transaction } from '../../platform/database/transaction';
import { PendingDownstream } from './pending-downstream.entity';

type Key = Pick<PendingDownstream, 'buildId' | 'jobId'>;

/** The table `downstream_due`. */
@Injectable()
export class PendingDownstreamRepository {
  add(tx: Transaction, rows: Omit<PendingDownstream, 'tryAt'>[]): Promise<void> {
    return tx.add(PendingDownstream, rows);
  }

  async postpone(tx: Transaction, { buildId, jobId }: Key, tryAt: Date): Promise<void> {
    await tx.manager.update(PendingDownstream, { buildId, jobId }, { tryAt });
  }

  async delete(tx: Transaction, { buildId, jobId }: Key): Promise<void> {
    await tx.manager.delete(PendingDownstream, { buildId, jobId });
  }
}
