import { Injectable } from '@nestjs/common';
import { Clock, DAY_MS } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Loops } from '../../platform/loops/loops';

const KEPT_DAYS = 90;

/** Gives up notices that no channel took in a day, and forgets old alerts. */
@Injectable()
export class AlertRetention {
  constructor(
    loops: Loops,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    loops.onLeader({ name: 'tidying alerts', everyMs: 60_000 }, () => this.runOnce());
  }

  private async runOnce(): Promise<void> {
    await this.database.transaction(async (tx) => {
      await tx.execute("UPDATE alert_notices SET status = 'failed' WHERE status = 'pending' AND createdAt < ?", [
        this.clock.in(-DAY_MS),
      ]);
      await tx.execute('DELETE FROM alerts WHERE closedAt < ? ORDER BY closedAt LIMIT 1000', [
        this.clock.in(-KEPT_DAYS * DAY_MS),
      ]);
    });
  }
}
