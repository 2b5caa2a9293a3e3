import { Injectable } from '@nestjs/common';
import { Problem } from '../../../gateway/http/problem';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { type ExecutedAttempt, ExecutionAccess } from '../records/execution-access';
import { ArtifactStore, noStore } from '../store/artifact-store';
import { ArtifactTransferTask } from './artifact-transfer.task';
import { discardedProblem } from './transfer-outcome';

/** Records that an execution's artifacts are to go into the store. `ArtifactTransferTask` does the work. */
@Injectable()
export class TransferRequests {
  constructor(
    private readonly database: Database,
    private readonly executionAccess: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly task: ArtifactTransferTask,
  ) {}

  /**
   * For an execution that has finished. Returns a step that stores the request in the transaction that records the
   * result, or nothing without a store. `listed` says whether there are any artifacts; the step doesn't wait for it.
   */
  prepare(attempt: Attempt, listed: Promise<boolean | undefined>): ((tx: Transaction) => Promise<void>) | undefined {
    if (!this.store.configured) return undefined;
    let hasArtifacts: boolean | undefined;
    void listed.then((any) => (hasArtifacts = any));
    return async (tx) => {
      if (hasArtifacts !== false) tx.afterCommit(() => this.task.wakeWorker(attempt));
      await this.transfers.add(tx, attempt, { hasArtifacts, followsRule: true });
    };
  }

  /** Requests a transfer whatever the job's policy says, and whatever became of an earlier request. */
  async requestAgain(tenant: string, buildId: number): Promise<void> {
    const attempt = await this.executionAccess.latestAttempt(tenant, buildId);
    if (!this.store.configured) throw noStore();
    if (!attempt?.finishedAt)
      throw new Problem(409, 'no_result', `Build ${buildId} has no execution that ended with a result.`);
    const transfer = await this.transfers.find(attempt.id);
    if (transfer?.status === 'discarded') throw discardedProblem(transfer);
    await this.reopen(attempt);
  }

  /** Begins a new round of the transfer of an execution that has finished. */
  async reopen(attempt: ExecutedAttempt): Promise<void> {
    await this.database.transaction((tx) => this.transfers.reopen(tx, attempt));
    this.task.wakeWorker(attempt);
  }
}
