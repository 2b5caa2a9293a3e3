import { Queue } from 'bullmq';
import type { RedisConnection } from '../platform/redis/redis-connection';
import type { RedisGeneration } from '../platform/redis/redis-generation';

/** BullMQ refuses an id that is a bare number. */
const jobId = (buildId: number) => `b${buildId}`;

/**
 * The hot builds in Redis: one BullMQ queue for each lane, as a shared queue would block at its head. The queues have
 * no workers; the dispatcher reads them.
 */
export class HotWindow {
  private readonly lanes = new Map<string, { queue: Queue; newest: number; members: Set<number> }>();

  constructor(
    private readonly redis: RedisConnection,
    private readonly redisGeneration: RedisGeneration,
  ) {}

  /** Whether the lane stays in order if the build is added at its end. */
  canAppend(lane: string, buildId: number): boolean {
    return buildId > (this.lanes.get(lane)?.newest ?? 0);
  }

  async append(lane: string, buildIds: number[]): Promise<void> {
    const entry = this.lanes.get(lane) ?? { queue: this.open(lane), newest: 0, members: new Set<number>() };
    this.lanes.set(lane, entry);
    entry.newest = buildIds.at(-1) ?? entry.newest;
    for (const id of buildIds) entry.members.add(id);
    await entry.queue.addBulk(buildIds.map((id) => ({ name: 'build', data: {}, opts: { jobId: jobId(id) } })));
  }

  /** The ids of the lane's oldest builds, which stay in the queue. */
  async peek(lane: string, count: number): Promise<number[]> {
    const ids = await this.lanes.get(lane)?.queue.getRanges(['waiting'], 0, count - 1, true);
    return (ids ?? []).map((id) => Number(id.slice(1)));
  }

  async remove(lane: string, buildId: number): Promise<void> {
    const entry = this.lanes.get(lane);
    if (entry?.members.delete(buildId)) await entry.queue.remove(jobId(buildId));
  }

  /**
   * Deletes the lane's queue with one command, where BullMQ's `obliterate` takes several in turn. Among many lanes,
   * nearly every placement empties a lane.
   */
  async drop(lane: string): Promise<void> {
    const entry = this.lanes.get(lane);
    if (!entry) return;
    this.lanes.delete(lane);
    const { queue, members } = entry;
    const keys = [...Object.values(queue.keys), ...[...members].map((id) => queue.toKey(jobId(id)))];
    await Promise.all([queue.close(), this.redis.client.unlink(keys)]);
  }

  /** Closes the queues. The next generation deletes their keys. */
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
