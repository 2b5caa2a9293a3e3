import { Injectable } from '@nestjs/common';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { CHANNEL_NAMES, type ChannelName } from './alerts.dto';
import { CLAIM_MS } from './channels/alert-channel';

/** For how long one instance's report that the database is unavailable counts. */
const REPORT_VALID_MS = 1200;
const KEPT_MS = 30 * 86_400_000;

/** A time in which the database is unavailable, or its disk is full. It is stored in Redis as JSON. */
export interface DatabaseOutage {
  id: string;
  since: number;
  diskFull?: boolean;
  /** The host name of the instance that noticed the outage. */
  witness: string;
  /** The channels that have been sent the alert. */
  told: ChannelName[];
}

/** Lets the instances agree, in Redis, on an outage of the database and on which of them notifies each channel. */
@Injectable()
export class SharedOutageState {
  private readonly key: string;

  constructor(private readonly redis: RedisConnection) {
    this.key = `${redis.prefix}:alerts:outage`;
  }

  /** Reports that the outage goes on, and returns the first instance's record of it. If Redis was flushed, this fills it again. */
  async share(mine: DatabaseOutage): Promise<DatabaseOutage> {
    const { client } = this.redis;
    await client.set(`${this.key}:lasts`, 1, 'PX', REPORT_VALID_MS);
    await client.set(this.key, JSON.stringify(mine), 'PX', KEPT_MS, 'NX');
    const { outage = mine } = await this.read();
    const unknown = mine.told.filter((channel) => !outage.told.includes(channel));
    for (const channel of unknown) await this.markNotified(outage, channel);
    return { ...outage, told: [...outage.told, ...unknown] };
  }

  /** The outage `lasts` while any instance can't use the database, or is still sending the alert. */
  async read(): Promise<{ outage?: DatabaseOutage; lasts: boolean }> {
    const [text, reported] = await this.redis.client.mget(this.key, `${this.key}:lasts`);
    if (!text) return { lasts: Boolean(reported) };
    const outage = JSON.parse(text) as DatabaseOutage;
    const states = await this.redis.client.mget(CHANNEL_NAMES.map((channel) => this.keyOf(outage, channel)));
    const told = CHANNEL_NAMES.filter((channel, index) => states[index] === 'told' || outage.told.includes(channel));
    return { outage: { ...outage, told }, lasts: Boolean(reported) || states.includes('sending') };
  }

  /** True for one instance at a time, and for none once the channel has been notified. */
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
