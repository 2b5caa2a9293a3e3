import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database';
import { RedisGeneration } from '../platform/redis/redis-generation';
import { RedisConnection } from '../platform/redis/redis-connection';
import { Settings } from '../platform/config/settings';
import { Term } from '../platform/leadership/term';
import { Backlog } from './backlog';
import { HotWindow } from './hot-window';
import { LaneBook } from './lane-book';
import { Lanes } from './lanes';

@Injectable()
export class Backlogs {
  constructor(
    private readonly database: Database,
    private readonly redis: RedisConnection,
    private readonly lanes: Lanes,
    private readonly book: LaneBook,
    private readonly settings: Settings,
  ) {}

  /** A new generation's window is empty, so every waiting build begins as spilled. */
  async open(term: Term, generation: RedisGeneration): Promise<Backlog> {
    await term.transaction((tx) =>
      tx.execute("UPDATE builds FORCE INDEX (spill) SET hot = FALSE WHERE status = 'queued' AND hot = TRUE"),
    );
    this.book.spillAll();
    const window = new HotWindow(this.redis, generation);
    return new Backlog(term, this.book, window, this.database, this.lanes, this.settings.env.JSCHED_QUEUE_THRESHOLD);
  }
}
