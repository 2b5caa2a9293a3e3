import { Injectable } from '@nestjs/common';
import { readCause } from '../../builds/lifecycle/cause';
import { PendingDownstreamRepository } from '../../builds/lifecycle/pending-downstream.repository';
import { EventCenter } from '../../events/event-center';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { BacklogFull } from '../flow-control/backlog-limiter';
import { FIRINGS_PER_TRANSACTION, TriggerSubmitter } from './trigger-submitter';
import { type DueDownstream, TriggersQueries } from './triggers.queries';

/** A downstream build that a full backlog refuses is tried again after this long. */
const RETRY_MS = 10_000;

/**
 * Starts jobs after their upstream builds. The upstream result inserts a pending row; the transaction that makes the
 * downstream build deletes it.
 */
@Injectable()
export class DownstreamTrigger {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly queries: TriggersQueries,
    private readonly pending: PendingDownstreamRepository,
    private readonly submitter: TriggerSubmitter,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'starting downstream jobs', item: 'the job with id', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('downstream.due', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const due = await this.queries.dueDownstream(this.clock.now(), this.loop.setAside, FIRINGS_PER_TRANSACTION);
    await this.loop.batch(
      due,
      ({ jobId }) => ({ id: jobId }),
      (some) => this.fire(term, some),
    );
    if (due.length === FIRINGS_PER_TRANSACTION) this.loop.wake();
  }

  private async fire(term: Term, due: DueDownstream[]): Promise<void> {
    const firings = due.map((row) => ({
      jobId: row.jobId,
      key: digest('upstream', row.jobId, row.buildId),
      cause: readCause(row),
      at: row.dueAt,
      originAt: row.originAt,
    }));
    const config = await this.schedulingConfig.current();
    await term.transaction(async (tx) => {
      const outcomes = await this.submitter.submit(tx, config, firings);
      for (const [index, row] of due.entries()) {
        if (outcomes[index] instanceof BacklogFull) await this.pending.postpone(tx, row, this.clock.in(RETRY_MS));
        else await this.pending.delete(tx, row);
      }
    });
  }
}
