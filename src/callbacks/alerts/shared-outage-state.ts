import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { CHANNEL_NAMES, type ChannelName } from './alerts.dto';
import { CLAIM_MS } from './channels/alert-channel';

/** How long one instance's word that the database is away holds. */
const WITNESS_MS = 1200;
const KEPT_MS = 30 * 86_400_000;

/** One absence of the database, or a time in which its disk is full. */
export interface DatabaseOutage {
  id: string;
  since: number;
  diskFull?: boolean;
  /** The instance that noticed it. */
  witness: string;
  /** The channels that have its alert. */
  told: ChannelName[];
}

/** Where, in Redis, the instances agree on an outage of the database and on who tells which channel. */
@Injectable()
export class SharedOutageState {
  private readonly key: string;

  constructor(private readonly redis: RedisConnection) {
    this.key = `${redis.prefix}:alerts:outage`;
  }

  /** Says that the outage goes on. The first account of it stands, and is returned. What a flush took is put back. */
  async share(mine: DatabaseOutage): Promise<DatabaseOutage> {
    const { client } = this.redis;
    await client.set(`${this.key}:lasts`, 1, 'PX', WITNESS_MS);
    await client.set(this.key, JSON.stringify(mine), 'PX', KEPT_MS, 'NX');
    const { outage = mine } = await this.read();
    const unknown = mine.told.filter((channel) => !outage.told.includes(channel));
    for (const channel of unknown) await this.markNotified(outage, channel);
    return { ...outage, told: [...outage.told, ...unknown] };
  }

  /** It `lasts` while any instance misses the database, or is still sending the alert. */
  async read(): Promise<{ outage?: DatabaseOutage; lasts: boolean }> {
    const [text, witnessed] = await this.redis.client.mget(this.key, `${this.key}:lasts`);
    if (!text) return { lasts: Boolean(witnessed) };
    const outage = JSON.parse(text) as DatabaseOutage;
    const states = await this.redis.client.mget(CHANNEL_NAMES.map((channel) => this.keyOf(outage, channel)));
    const told = CHANNEL_NAMES.filter((channel, index) => states[index] === 'told' || outage.told.includes(channel));
    return { outage: { ...outage, told }, lasts: Boolean(witnessed) || states.includes('sending') };
  }

  /** True for one instance at a time, and for none once the channel is told. */
  async claim(outage: DatabaseOutage, channel: ChannelName): Promise<boolean> {
    return (await this.redis.client.set(this.keyOf(outage, channel), 'sending', 'PX', CLAIM_MS, 'NX')) === 'OK';
  }

  async markNotified(outage: DatabaseOutage, channel: ChannelName): Promise<void> {
    await this.redis.client.set(this.keyOf(outage, channel), 'told', 'PX', KEPT_MS);
  }

  async pause(outage: DatabaseOutage, channel: ChannelName, ms: number): Promise<void> {
    await this.redis.client.set(this.keyOf(outage, channel), 'paused', 'PX', ms);
  }

  async remove(): Promise<void> {
    await this.redis.client.del(this.key);
  }

  private keyOf({ id }: DatabaseOutage, channel: ChannelName): string {
    return `${this.key}:${id}:${channel}`;
  }
}
