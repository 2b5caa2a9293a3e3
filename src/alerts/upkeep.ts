import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Background } from '../platform/background';
import { Clock, DAY_MS } from '../platform/clock';
import { Database } from '../platform/database';
import { Leadership } from '../platform/leadership';

const KEPT_DAYS = 90;

/** Gives up notices that no channel took in a day, and forgets old alerts. */
@Injectable()
export class Upkeep {
  constructor(
    private readonly leadership: Leadership,
    private readonly background: Background,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  @Interval(60_000)
  sweep(): void {
    if (this.leadership.leading) void this.background.run('tidying alerts', () => this.runOnce());
  }

  async runOnce(): Promise<void> {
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
