import { Queue } from 'bullmq';
import type { RedisConnection } from '../platform/redis/redis-connection';
import type { RedisGeneration } from '../platform/redis/redis-generation';

/** BullMQ refuses an id that is a bare number. */
const jobId = (buildId: number) => `b${buildId}`;

/** One BullMQ queue for each hot lane, without workers: a shared queue would block at its head. */
export class HotWindow {
  private readonly lanes = new Map<string, { queue: Queue; newest: number; held: Set<number> }>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly redisGeneration: RedisGeneration,
  ) {}

  /** Whether the build can join the lane's end and leave it in order. */
  follows(lane: string, buildId: number): boolean {
    return buildId > (this.lanes.get(lane)?.newest ?? 0);
  }

  async append(lane: string, buildIds: number[]): Promise<void> {
    const entry = this.lanes.get(lane) ?? { queue: this.open(lane), newest: 0, held: new Set<number>() };
    this.lanes.set(lane, entry);
    entry.newest = buildIds.at(-1) ?? entry.newest;
    for (const id of buildIds) entry.held.add(id);
    await entry.queue.addBulk(buildIds.map((id) => ({ name: 'build', data: {}, opts: { jobId: jobId(id) } })));
  }

  /** The lane's oldest builds, which stay where they are. */
  async peek(lane: string, count: number): Promise<number[]> {
    const ids = await this.lanes.get(lane)?.queue.getRanges(['waiting'], 0, count - 1, true);
    return (ids ?? []).map((id) => Number(id.slice(1)));
  }

  async remove(lane: string, buildId: number): Promise<void> {
    const entry = this.lanes.get(lane);
    if (entry?.held.delete(buildId)) await entry.queue.remove(jobId(buildId));
  }

  /** One command, where `obliterate` takes several in turn. Among many lanes, nearly every placement empties one. */
  async drop(lane: string): Promise<void> {
    const entry = this.lanes.get(lane);
    if (!entry) return;
    this.lanes.delete(lane);
    const { queue, held } = entry;
    const keys = [...Object.values(queue.keys), ...[...held].map((id) => queue.toKey(jobId(id)))];
    await Promise.all([queue.close(), this.redis.client.unlink(keys)]);
  }

  /** Leaves the keys to the next generation. */
  close(): void {
    for (const { queue } of this.lanes.values()) queue.close().catch(() => undefined);
    this.lanes.clear();
  }

  private open(lane: string): Queue {
    const queue = new Queue(lane, {
      connection: this.redis.client,
      prefix: `${this.redisGeneration.prefix}:lane`,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      streams: { events: { maxLen: 1 } },
    });
    // The shared connection reports its own outages.
    return queue.on('error', () => undefined);
  }
}
