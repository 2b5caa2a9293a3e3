import { randomBytes } from 'node:crypto';
import { RedisConnection } from './redis-connection';

/**
 * The keys that a leader writes when it rebuilds Redis from the database. They have a prefix of their own, so that nothing
 * which an earlier leader wrote, or a replica kept, is ever read.
 */
export class RedisGeneration {
  private constructor(
    private readonly redis: RedisConnection,
    private readonly epoch: number,
    private readonly connection: number,
    readonly prefix: string,
  ) {}

  static async begin(redis: RedisConnection, epoch: number): Promise<RedisGeneration> {
    const prefix = `${redis.prefix}:g:${epoch}:${randomBytes(4).toString('hex')}`;
    const generation = new RedisGeneration(redis, epoch, redis.connections, prefix);
    await generation.removeOlder();
    await redis.client.set(prefix, 'whole');
    return generation;
  }

  /** False after a flush, and on a new connection, which may lead to a server that missed writes. */
  async isIntact(): Promise<boolean> {
    return (await this.redis.client.exists(this.prefix)) === 1 && this.connection === this.redis.connections;
  }

  private async removeOlder(): Promise<void> {
    const { client, prefix } = this.redis;
    const start = `${prefix}:g:`;
    for await (const keys of client.scanStream({ match: `${start}*`, count: 1000 }) as AsyncIterable<string[]>) {
      const older = keys.filter((key) => parseInt(key.slice(start.length), 10) <= this.epoch);
      if (older.length > 0) await client.unlink(older);
    }
  }
}
