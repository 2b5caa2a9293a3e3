import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { Problem } from '../../../gateway/http/problem';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import { ArtifactStore, noStore } from '../store/artifact-store';
import { ArtifactTransferTask } from './artifact-transfer.task';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { discardedProblem } from './transfer-outcome';
import { type ExecutedAttempt, ExecutionAccess } from '../records/execution-access';

/** Asks for executions' artifacts to be copied. The `Copier` does it. */
@Injectable()
export class TransferRequests {
  constructor(
    private readonly database: Database,
    private readonly executionAccess: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly ledger: ArtifactTransfersRepository,
    private readonly artifactTransferTask: ArtifactTransferTask,
  ) {}

  /**
   * For an execution that has finished. Returns what stores the request in the transaction that ends it, or nothing
   * without a store. `listed` says whether there are any artifacts, if it does so by then.
   */
  prepare(attempt: Attempt, listed: Promise<boolean | undefined>): ((tx: Transaction) => Promise<void>) | undefined {
    if (!this.store.configured) return undefined;
    let hasArtifacts: boolean | undefined;
    void listed.then((any) => (hasArtifacts = any));
    return async (tx) => {
      if (hasArtifacts !== false) tx.afterCommit(this.artifactTransferTask.loop.wake);
      await this.ledger.add(tx, attempt, { hasArtifacts, followsRule: true });
    };
  }

  /** Whatever the job's policy says, and whatever became of an earlier request. */
  async requestAgain(tenant: string, buildId: number): Promise<void> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    if (!this.store.configured) throw noStore();
    if (!attempt?.finishedAt)
      throw new Problem(409, 'no_result', `Build ${buildId} has no execution that ended with a result.`);
    const copy = await this.ledger.find(attempt.id);
    if (copy?.status === 'discarded') throw discardedProblem(copy);
    await this.reopen(attempt);
  }

  /** For an execution that has finished. */
  async reopen(attempt: ExecutedAttempt): Promise<void> {
    await this.database.transaction((tx) => this.ledger.reopen(tx, attempt));
    this.artifactTransferTask.loop.wake();
  }
}
