import { Injectable } from '@nestjs/common';
import { Settings } from '../platform/config/settings';
import { Database } from '../platform/database/database';
import type { Term } from '../platform/leadership/term';
import { RedisConnection } from '../platform/redis/redis-connection';
import type { RedisGeneration } from '../platform/redis/redis-generation';
import { HotWindow } from './hot-window';
import { LaneHeadCache } from './lane-head-cache';
import { LaneReader } from './lane-reader';
import { TieredQueue } from './tiered-queue';

@Injectable()
export class TieredQueueFactory {
  constructor(
    private readonly database: Database,
    private readonly redis: RedisConnection,
    private readonly laneReader: LaneReader,
    private readonly book: LaneHeadCache,
    private readonly settings: Settings,
  ) {}

  /** A new generation's window is empty, so every waiting build begins as spilled. */
  async open(term: Term, generation: RedisGeneration): Promise<TieredQueue> {
    await term.transaction((tx) =>
      tx.execute("UPDATE builds FORCE INDEX (spill) SET hot = FALSE WHERE status = 'queued' AND hot = TRUE"),
    );
    this.book.markAllSpilled();
    const window = new HotWindow(this.redis, generation);
    return new TieredQueue(
      term,
      this.book,
      window,
      this.database,
      this.laneReader,
      this.settings.env.JSCHED_QUEUE_THRESHOLD,
    );
  }
}
