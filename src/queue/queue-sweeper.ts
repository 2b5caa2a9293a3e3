import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Lifecycle } from '../builds/lifecycle';
import { EventCenter } from '../events/event-center';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { Leadership } from '../platform/leadership';
import { Transaction } from '../platform/transaction';
import { Term } from '../platform/term';

const BATCH = 200;

/** Ends the waiting builds that will never start: those past their time, and those of a deleted job. */
@Injectable()
export class QueueSweeper {
  private readonly nudge: () => void;

  constructor(
    leadership: Leadership,
    background: Background,
    events: EventCenter,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly clock: Clock,
  ) {
    const currentTerm = leadership.perTerm((term) => term);
    this.nudge = background.loop('sweeping the queue', async () => {
      const term = currentTerm();
      if (term?.active) await this.runOnce(term);
    });
    events.on('job.changed', this.nudge);
  }

  @Interval(1000)
  sweep(): void {
    this.nudge();
  }

  private async runOnce(term: Term): Promise<void> {
    const each = async (
      statement: string,
      values: unknown[],
      end: (tx: Transaction, id: number) => Promise<boolean>,
    ) => {
      const builds = await this.database.rows<{ id: number }>(`${statement} LIMIT ${BATCH}`, values);
      if (builds.length === 0) return;
      await term.transaction(async (tx) => {
        for (const { id } of builds) await end(tx, id);
      });
      if (builds.length === BATCH) this.nudge();
    };
    await each('SELECT id FROM builds WHERE expiresAt <= ?', [this.clock.now()], (tx, id) =>
      this.lifecycle.expire(tx, id),
    );
    await each(
      `SELECT b.id FROM jobs j FORCE INDEX (by_name)
       STRAIGHT_JOIN builds b FORCE INDEX (by_outcome) ON b.jobId = j.id AND b.status = 'queued' WHERE j.nameKey IS NULL`,
      [],
      (tx, id) => this.lifecycle.stop(tx, id, 'its job was deleted'),
    );
  }
}
