import { Injectable } from '@nestjs/common';
import type { ThrottlerStorage } from '@nestjs/throttler';
import { LRUCache } from 'lru-cache';
import { Standby } from '../../platform/leadership/standby';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { batched } from '../../platform/util/batched';
import { groupBy } from '../../platform/util/group-by';

/** A frozen Redis delays a batch of requests by no more than this. */
const REDIS_TIMEOUT_MS = 200;

/** Passing the limit begins the window anew, so that the caller has to wait for a whole window. */
const COUNT = `
local added, limit = tonumber(ARGV[1]), tonumber(ARGV[2])
local hits = redis.call('INCRBY', KEYS[1], added)
if hits == added or (hits > limit and hits - added <= limit) then redis.call('PEXPIRE', KEYS[1], ARGV[3]) end
return {hits, redis.call('PTTL', KEYS[1])}`;

export interface RequestLimit {
  key: string;
  limit: number;
  windowMs: number;
}

export interface Count {
  /** Below zero for a request that is over the limit. */
  remaining: number;
  /** Until the window ends. */
  seconds: number;
}

type Window = [hits: number, leftMs: number];

/** Counts requests in Redis, for all instances together. While Redis is unavailable, or on standby, it counts in this instance. */
@Injectable()
export class RateLimitStorage implements ThrottlerStorage {
  /** Requests that come together share one command for each key. */
  readonly count = batched((hits: readonly RequestLimit[]) => this.countAll(hits));
  private readonly local = new LRUCache<string, { hits: number; until: number }>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (_, key) => 150 + key.length,
  });

  constructor(
    private readonly redis: RedisConnection,
    private readonly standby: Standby,
  ) {}

  /** The throttler's entry. A caller is blocked until its window ends, so a separate block duration is not taken. */
  async increment(key: string, windowMs: number, limit: number): ReturnType<ThrottlerStorage['increment']> {
    const { remaining, seconds } = await this.count({ key, limit, windowMs });
    return {
      totalHits: limit - remaining,
      timeToExpire: seconds,
      isBlocked: remaining < 0,
      timeToBlockExpire: seconds,
    };
  }

  private async countAll(hits: readonly RequestLimit[]): Promise<Count[]> {
    const windows = new Map<string, Window>();
    await Promise.all(
      [...groupBy(hits, ({ key }) => key)].map(async ([key, alike]) => {
        const [allowance, added] = [alike[0] as RequestLimit, alike.length];
        const [total, leftMs] = (await this.countInRedis(allowance, added)) ?? this.countLocally(allowance, added);
        windows.set(key, [total - added, leftMs]);
      }),
    );
    return hits.map(({ key, limit }) => {
      const window = windows.get(key) as Window;
      return { remaining: limit - ++window[0], seconds: Math.max(1, Math.ceil(window[1] / 1000)) };
    });
  }

  private countInRedis({ key, limit, windowMs }: RequestLimit, added: number): Promise<Window | void> {
    if (this.standby.active) return Promise.resolve();
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, REDIS_TIMEOUT_MS);
      void (this.redis.client.eval(COUNT, 1, `${this.redis.prefix}:${key}`, added, limit, windowMs) as Promise<Window>)
        .then(resolve, () => resolve())
        .finally(() => clearTimeout(timer));
    });
  }

  private countLocally({ key, windowMs }: RequestLimit, added: number): Window {
    const now = performance.now();
    let window = this.local.get(key);
    if (!window || window.until <= now) this.local.set(key, (window = { hits: 0, until: now + windowMs }));
    return [(window.hits += added), window.until - now];
  }
}
