import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import { Problem } from '../../../gateway/http/problem';
import { PacedTransactions } from '../../../platform/leadership/paced-transactions';
import { Leadership } from '../../../platform/leadership/leadership';
import { Log } from '../../../platform/logging/log';
import type { Loop } from '../../../platform/loops/loop';
import { Loops } from '../../../platform/loops/loops';
import { ArtifactStore } from '../store/artifact-store';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { type Discard, DiscardPolicy } from './discard-policy';
import { ExecutionAccess } from '../records/execution-access';
import { KeepChecksRepository } from './keep-checks.repository';
import { StoreUnavailable } from '../store/store-backend';

/** Finds what has grown too old, and what a missed event or an outage of the store has left. */
const ALL_JOBS_MS = 300_000;

/** Deletes from the store what the jobs' rules discard, while this instance leads. */
@Injectable()
export class ArtifactDiscarder {
  private readonly current: () => { batches: PacedTransactions; jobIds: Set<number>; allJobsAt: number } | undefined;
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    events: EventCenter,
    loops: Loops,
    private readonly discardPolicy: DiscardPolicy,
    private readonly ledger: ArtifactTransfersRepository,
    private readonly executionAccess: ExecutionAccess,
    private readonly checks: KeepChecksRepository,
    private readonly store: ArtifactStore,
    private readonly log: Log,
  ) {
    this.current = leadership.perTerm((term) => ({
      batches: new PacedTransactions(term),
      jobIds: new Set(),
      allJobsAt: 0,
    }));
    this.loop = loops.onLeader({ name: 'discarding artifacts', item: 'the job with id', everyMs: 1000 }, () =>
      this.runOnce(),
    );
    for (const name of ['build.ended', 'job.changed'] as const) events.on(name, ({ jobId }) => this.check(jobId));
  }

  /** Has the next sweep apply the job's rule. */
  check(jobId: number): void {
    if (this.store.configured) this.current()?.jobIds.add(jobId);
  }

  private async runOnce(): Promise<void> {
    const work = this.current();
    if (!work || !this.store.configured) return;
    const all = performance.now() >= work.allJobsAt;
    if (!all && work.jobIds.size === 0) return;
    const asked = new Set(work.jobIds);
    work.jobIds.clear();
    const jobIds = (await this.discardPolicy.jobIds()).filter((jobId) => all || asked.has(jobId));
    if (all) work.allJobsAt = performance.now() + ALL_JOBS_MS;
    for (const jobId of jobIds) {
      const away = await this.loop.attempt({ id: jobId }, () =>
        this.apply(work.batches, jobId).catch((error: unknown) =>
          error instanceof StoreUnavailable ? error : Promise.reject(error as Error),
        ),
      );
      if (away) return this.log.warn('discarded artifacts stay in the store for now', { cause: away.message });
      if (this.loop.isSetAside(jobId)) work.jobIds.add(jobId);
    }
  }

  /** A pending copy is left to its next try, which may be writing files just now. */
  private async apply(batches: PacedTransactions, jobId: number): Promise<void> {
    const { discardPolicy: discards, ledger, store } = this;
    for (let due; (due = await discards.due(jobId)).length > 0;) {
      for (const discard of due) {
        await this.adoptKeepLog(discard);
        await batches.run((tx) => discards.record(tx, discard, ['copied', 'partial', 'failed']));
      }
    }
    for (let copies; (copies = await discards.undeleted(jobId)).length > 0;) {
      for (const copy of copies) {
        const attempt = await ledger.attemptOf(copy);
        const paths = (await ledger.filesOf(copy.attemptId)).map(({ path }) => path);
        if (attempt) await store.remove(attempt, paths);
        await batches.run((tx) => discards.recordDeleted(tx, copy));
        this.log.info("artifacts were discarded by their job's rule", { buildId: copy.buildId });
      }
    }
  }

  /** A person or a later build may have marked the execution on its controller. One that can't be asked is passed over. */
  private async adoptKeepLog(discard: Discard): Promise<void> {
    const attempt = await this.ledger.attemptOf(discard);
    // Before the flag is read: while the build has a check the flag may be ours, and about to be cleared.
    if (!attempt || (await this.checks.has(attempt.buildId))) return;
    try {
      if (await this.executionAccess.withExecution(attempt, ({ history }, ref) => history.keepLog(ref)))
        await this.checks.adoptKeepLog(attempt.buildId);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
}
