import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../builds/lifecycle/build-terminator';
import { EventCenter } from '../events/event-center';
import { Clock } from '../platform/database/clock';
import type { Transaction } from '../platform/database/transaction';
import type { Term } from '../platform/leadership/term';
import type { Loop } from '../platform/loops/loop';
import { Loops } from '../platform/loops/loops';
import { BacklogQueries } from './backlog.queries';

const BATCH = 200;

/** Ends the waiting builds that will never start, as their `waitTimeout` has passed or their job was deleted. */
@Injectable()
export class QueueSweeper {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly backlog: BacklogQueries,
    private readonly lifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'sweeping the queue', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('job.changed', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const expired = await this.backlog.expired(this.clock.now(), this.loop.setAside, BATCH);
    await this.endAll(term, expired, (tx, id) => this.lifecycle.expire(tx, id));
    const orphaned = await this.backlog.ofDeletedJobs(this.loop.setAside, BATCH);
    await this.endAll(term, orphaned, (tx, id) => this.lifecycle.stop(tx, id, 'its job was deleted'));
  }

  private async endAll(
    term: Term,
    builds: { id: number }[],
    end: (tx: Transaction, id: number) => Promise<boolean>,
  ): Promise<void> {
    await this.loop.batch(
      builds,
      ({ id }) => this.terminator.asRetryItem(term, id, 'take it out of the queue'),
      (some) =>
        term.transaction(async (tx) => {
          for (const { id } of some) await end(tx, id);
        }),
    );
    if (builds.length === BATCH) this.loop.wake();
  }
}
