import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../builds/lifecycle/build-terminator';
import { EventCenter } from '../events/event-center';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import type { Transaction } from '../platform/database/transaction';
import type { Term } from '../platform/leadership/term';
import type { Loop } from '../platform/loops/loop';
import { Loops } from '../platform/loops/loops';

const BATCH = 200;

/** Ends the waiting builds that will never start: those past their time, and those of a deleted job. */
@Injectable()
export class QueueSweeper {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly database: Database,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly broken: BuildTerminator,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'sweeping the queue', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('job.changed', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const each = async (
      statement: string,
      values: unknown[],
      end: (tx: Transaction, id: number) => Promise<boolean>,
    ) => {
      const builds = await this.database.rows<{ id: number }>(`${statement} AND b.id NOT IN (?) LIMIT ${BATCH}`, [
        ...values,
        this.loop.setAside,
      ]);
      await this.loop.batch(
        builds,
        ({ id }) => this.broken.asLoopItem(term, id, 'take it out of the queue'),
        (some) =>
          term.transaction(async (tx) => {
            for (const { id } of some) await end(tx, id);
          }),
      );
      if (builds.length === BATCH) this.loop.wake();
    };
    await each('SELECT id FROM builds b WHERE expiresAt <= ?', [this.clock.now()], (tx, id) =>
      this.buildLifecycle.expire(tx, id),
    );
    await each(
      `SELECT b.id FROM jobs j FORCE INDEX (by_name)
       STRAIGHT_JOIN builds b FORCE INDEX (by_outcome) ON b.jobId = j.id AND b.status = 'queued' WHERE j.nameKey IS NULL`,
      [],
      (tx, id) => this.buildLifecycle.stop(tx, id, 'its job was deleted'),
    );
  }
}
