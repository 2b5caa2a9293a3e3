import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import { Problem } from '../../../gateway/http/problem';
import { Leadership } from '../../../platform/leadership/leadership';
import { PacedTransactions } from '../../../platform/leadership/paced-transactions';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Term } from '../../../platform/leadership/term';
import { Log } from '../../../platform/logging/log';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { BuildsRepository } from '../../lifecycle/builds.repository';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { ExecutionAccess } from '../records/execution-access';
import { KeepChecksRepository } from '../records/keep-checks.repository';
import { ArtifactStore } from '../store/artifact-store';
import { StoreUnavailable } from '../store/store-backend';
import { type Discard, DiscardPolicy } from './discard-policy';

/**
 * How often all jobs are checked. That finds what has grown too old, and what a missed event or an outage of the store
 * has left.
 */
const ALL_JOBS_MS = 300_000;

/** Deletes from the store what the jobs' rules discard, while this instance leads. */
@Injectable()
export class ArtifactDiscarder {
  /** The jobs that the next sweep checks, and when it next checks all of them. */
  private readonly toCheck = new PerTerm(() => ({ jobIds: new Set<number>(), allJobsAt: 0 }));
  private readonly loop: Loop;

  constructor(
    events: EventCenter,
    loops: Loops,
    private readonly leadership: Leadership,
    private readonly policy: DiscardPolicy,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly builds: BuildsRepository,
    private readonly keepChecks: KeepChecksRepository,
    private readonly executions: ExecutionAccess,
    private readonly store: ArtifactStore,
    private readonly log: Log,
  ) {
    this.loop = loops.onLeader({ name: 'discarding artifacts', item: 'the job with id', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    for (const name of ['build.ended', 'job.changed'] as const) events.on(name, ({ jobId }) => this.checkJob(jobId));
    events.on('artifacts.transferEnded', ({ jobId, discardable }) => discardable && this.checkJob(jobId));
    // Transfers may have ended on other instances unheard.
    events.on('relay.resumed', () => {
      if (leadership.currentTerm) this.toCheck.of(leadership.currentTerm).allJobsAt = 0;
    });
  }

  /** Has the next sweep apply the job's rule. */
  checkJob(jobId: number): void {
    const term = this.leadership.currentTerm;
    if (term && this.store.configured) this.toCheck.of(term).jobIds.add(jobId);
  }

  private async runOnce(term: Term): Promise<void> {
    if (!this.store.configured) return;
    const toCheck = this.toCheck.of(term);
    const all = performance.now() >= toCheck.allJobsAt;
    if (!all && toCheck.jobIds.size === 0) return;
    const asked = new Set(toCheck.jobIds);
    toCheck.jobIds.clear();
    const jobIds = (await this.transfers.jobsWithDiscardable()).filter((jobId) => all || asked.has(jobId));
    if (all) toCheck.allJobsAt = performance.now() + ALL_JOBS_MS;
    for (const jobId of jobIds) {
      const outage = await this.loop.attempt({ id: jobId }, () =>
        this.applyRule(new PacedTransactions(term), jobId).catch((error: unknown) =>
          error instanceof StoreUnavailable ? error : Promise.reject(error as Error),
        ),
      );
      if (outage) return this.log.warn('discarded artifacts stay in the store for now', { cause: outage.message });
      if (this.loop.isSetAside(jobId)) toCheck.jobIds.add(jobId);
    }
  }

  /** A pending transfer is left to its next run, as a worker may be writing its files just now. */
  private async applyRule(transactions: PacedTransactions, jobId: number): Promise<void> {
    const { policy, transfers } = this;
    for (let due; (due = await policy.due(jobId)).length > 0;) {
      for (const discard of due) {
        await this.adoptKeepLog(discard);
        await transactions.run((tx) => policy.markDiscarded(tx, discard, ['copied', 'partial', 'failed']));
      }
    }
    for (let stored; (stored = await transfers.discardedButStored(jobId)).length > 0;) {
      for (const { attemptId, buildId } of stored) {
        const attempt = await this.executions.attemptById(attemptId);
        const paths = (await transfers.filesOf(attemptId)).map(({ path }) => path);
        if (attempt) await this.store.remove(attempt, paths);
        await transactions.run((tx) => transfers.markDeletedFromStore(tx, attemptId));
        this.log.info("artifacts were discarded by their job's rule", { buildId });
      }
    }
  }

  /**
   * A person or a later build may have set `keepLog` on the execution, and then the build is kept for ever. A
   * controller that can't be asked is passed over.
   */
  private async adoptKeepLog({ attemptId, buildId }: Discard): Promise<void> {
    const attempt = await this.executions.attemptById(attemptId);
    // Checked before the flag is read: while the build has a keep check the flag may be ours, and about to be cleared.
    if (!attempt || (await this.keepChecks.exists(buildId))) return;
    try {
      if (await this.executions.withExecution(attempt, ({ history }, ref) => history.keepLog(ref)))
        await this.builds.keepForeverUnlessChecked(buildId);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
}
