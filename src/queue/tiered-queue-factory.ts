import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../builds/lifecycle/builds.repository';
import { Settings } from '../platform/config/settings';
import type { Term } from '../platform/leadership/term';
import { RedisConnection } from '../platform/redis/redis-connection';
import type { RedisGeneration } from '../platform/redis/redis-generation';
import { BacklogQueries } from './backlog.queries';
import { HotWindow } from './hot-window';
import { LaneHeadCache } from './lane-head-cache';
import { LaneReader } from './lane-reader';
import { TieredQueue } from './tiered-queue';

/** Makes the `TieredQueue` of a Redis generation. */
@Injectable()
export class TieredQueueFactory {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly backlog: BacklogQueries,
    private readonly redis: RedisConnection,
    private readonly laneReader: LaneReader,
    private readonly headCache: LaneHeadCache,
    private readonly settings: Settings,
  ) {}

  /** A new generation's hot window is empty, so every waiting build begins as spilled. */
  async open(term: Term, generation: RedisGeneration): Promise<TieredQueue> {
    await term.transaction((tx) => this.builds.markAllSpilled(tx));
    this.headCache.markAllSpilled();
    const window = new HotWindow(this.redis, generation);
    return new TieredQueue(
      term,
      this.headCache,
      window,
      this.builds,
      this.backlog,
      this.laneReader,
      this.settings.env.JSCHED_QUEUE_THRESHOLD,
    );
  }
}
