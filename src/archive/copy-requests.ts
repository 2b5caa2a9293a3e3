import { Injectable } from '@nestjs/common';
import type { Attempt } from '../builds/rows';
import { Problem } from '../gateway/problem';
import type { JenkinsClient } from '../jenkins/jenkins-client';
import { Database } from '../platform/database';
import type { Transaction } from '../platform/sql';
import { ArtifactStore } from './artifact-store';
import { Copier } from './copier';
import { CopyLedger } from './copy-ledger';
import { Executions } from './executions';

/** Asks for executions' artifacts to be copied. The `Copier` does it. */
@Injectable()
export class CopyRequests {
  constructor(
    private readonly database: Database,
    private readonly executions: Executions,
    private readonly store: ArtifactStore,
    private readonly ledger: CopyLedger,
    private readonly copier: Copier,
  ) {}

  /**
   * For an execution that has finished. Returns what stores the request in the transaction that ends it, or nothing
   * without a store. Meanwhile the controller is asked whether there are any artifacts; nobody waits for that answer.
   */
  prepare(client: JenkinsClient, attempt: Attempt, number: number): ((tx: Transaction) => Promise<void>) | undefined {
    if (!this.store.configured) return undefined;
    let hasArtifacts: boolean | undefined;
    client.executions.glance({ job: attempt.job, number }).then(
      (seen) => (hasArtifacts = seen?.marker === attempt.marker ? seen.hasArtifacts : undefined),
      () => undefined,
    );
    return async (tx) => {
      if (hasArtifacts !== false) tx.afterCommit(this.copier.nudge);
      await this.ledger.add(tx, attempt, hasArtifacts);
    };
  }

  /** Whatever the job's policy says, and whatever became of an earlier request. */
  async again(tenant: string, buildId: number): Promise<void> {
    const attempt = await this.executions.latest(tenant, buildId);
    if (!this.store.configured)
      throw new Problem(409, 'no_artifact_store', 'There is no artifact store; docs/artifacts.md says how to set one.');
    if (!attempt?.finishedAt)
      throw new Problem(409, 'no_result', `Build ${buildId} has no execution that ended with a result.`);
    await this.database.transaction((tx) => this.ledger.reopen(tx, attempt));
    this.copier.nudge();
  }
}
