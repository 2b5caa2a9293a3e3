import { Injectable } from '@nestjs/common';
import { readCause } from '../../builds/lifecycle/cause';
import { EventCenter } from '../../events/event-center';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { BacklogFull } from '../flow-control/backlog-limiter';
import { FIRINGS_PER_TRANSACTION, TriggerSubmitter } from './trigger-submitter';

const RETRY_MS = 10_000;

interface Due {
  buildId: number;
  jobId: number;
  cause: string;
  dueAt: Date;
  originAt: Date;
}

/** Makes the builds that jobs are owed for an upstream build. A debt is struck off in the transaction that pays it. */
@Injectable()
export class DownstreamTrigger {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly database: Database,
    private readonly triggerSubmitter: TriggerSubmitter,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'starting downstream jobs', item: 'the job with id', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('downstream.due', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const due = await this.database.rows<Due>(
      `SELECT d.*, COALESCE(b.originAt, b.createdAt, d.dueAt) AS originAt
       FROM downstream_due d LEFT JOIN builds b ON b.id = d.buildId
       WHERE (d.tryAt IS NULL OR d.tryAt <= ?) AND d.jobId NOT IN (?) ORDER BY d.buildId, d.jobId LIMIT ${FIRINGS_PER_TRANSACTION}`,
      [this.clock.now(), this.loop.setAside],
    );
    await this.loop.batch(
      due,
      ({ jobId }) => ({ id: jobId }),
      (some) => this.launch(term, some),
    );
    if (due.length === FIRINGS_PER_TRANSACTION) this.loop.wake();
  }

  private async launch(term: Term, due: Due[]): Promise<void> {
    const firings = due.map((row) => ({
      jobId: row.jobId,
      key: digest('upstream', row.jobId, row.buildId),
      cause: readCause(row),
      at: row.dueAt,
      originAt: row.originAt,
    }));
    const config = await this.schedulingConfigService.current();
    await term.transaction(async (tx) => {
      const fired = await this.triggerSubmitter.submit(tx, config, firings);
      for (const [index, { buildId, jobId }] of due.entries()) {
        const [row, key] = ['buildId = ? AND jobId = ?', [buildId, jobId]];
        if (fired[index] instanceof BacklogFull)
          await tx.update('downstream_due', { tryAt: this.clock.in(RETRY_MS) }, row, key);
        else await tx.execute(`DELETE FROM downstream_due WHERE ${row}`, key);
      }
    });
  }
}
