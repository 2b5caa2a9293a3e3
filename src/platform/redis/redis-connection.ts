import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Redis } from 'ioredis';
import { Settings, StartError } from '../config/settings';
import { explained } from '../config/tls';
import { Clock } from '../database/clock';
import { Installation } from '../database/installation';
import { Log, messageOf } from '../logging/log';
import { probeRedis, RedisFault } from './redis-probe';

const REDIS_TIMEOUT_MS = 2000;

/** ioredis gives these no code or class of their own. */
const UNAVAILABLE =
  /^(Command timed out|Socket timeout|Stream isn't writeable|Connection is closed|Reached the max retries|READONLY|LOADING)/;

export const isRedisUnavailable = (error: unknown): boolean => UNAVAILABLE.test(messageOf(error));

/** The shared Redis connection. Commands fail at once while Redis is unavailable; nothing waits for its return. */
@Injectable()
export class RedisConnection implements OnModuleInit, OnApplicationShutdown {
  readonly client: Redis;
  /** Begins every key and channel, so that installations can share a server. */
  readonly prefix: string;
  /** When the connection was lost, or null while Redis answers. */
  unavailableSince: Date | null = null;
  /** Rises with every new connection, after which the server may hold older data or none. */
  connections = 0;

  private readonly clients: Redis[] = [];
  private heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly settings: Settings,
    installation: Installation,
    clock: Clock,
    log: Log,
  ) {
    this.prefix = `jsched:${installation.id}`;
    // Each lane's queue listens on this client. 0 would not lift the limit, because BullMQ counts it up and down.
    this.client = this.connect().setMaxListeners(Infinity);
    const lost = (cause: string) => {
      if (!this.unavailableSince) log.warn('Redis is away; dispatch pauses until it is back', { cause });
      this.unavailableSince ??= clock.now();
    };
    this.client.on('error', (error) => lost(explained(error)));
    this.client.on('reconnecting', () => lost('the connection closed'));
    this.client.on('ready', () => {
      if (this.unavailableSince) log.info('Redis is back');
      this.unavailableSince = null;
      this.connections++;
    });
  }

  get ready(): boolean {
    return this.client.status === 'ready';
  }

  async onModuleInit(): Promise<void> {
    // With a command always under way, `socketTimeout` notices a frozen server.
    this.heartbeat = setInterval(() => {
      for (const client of this.clients) client.ping().catch(() => undefined);
    }, 1000);
    if (!this.ready && !this.unavailableSince)
      await new Promise((resolve) => this.client.once('ready', resolve).once('error', resolve).once('close', resolve));
    if (!this.ready) await this.refuseLastingFault();
  }

  onApplicationShutdown(): void {
    clearInterval(this.heartbeat);
    for (const client of this.clients) client.disconnect();
  }

  /** Another connection, closed at shutdown. */
  connect(): Redis {
    const soon = (tries: number) => Math.min(tries * 100, 500);
    const client = new Redis({
      ...this.settings.env.REDIS_URL,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      connectTimeout: REDIS_TIMEOUT_MS,
      commandTimeout: REDIS_TIMEOUT_MS,
      socketTimeout: REDIS_TIMEOUT_MS,
      sentinelCommandTimeout: REDIS_TIMEOUT_MS,
      disconnectTimeout: 100,
      retryStrategy: soon,
      sentinelRetryStrategy: soon,
      // A master that was demoted answers every write like this.
      reconnectOnError: (error) => error.message.includes('READONLY'),
    });
    // The heartbeat on the main connection reports an outage once.
    client.on('error', () => undefined);
    this.clients.push(client);
    return client;
  }

  /** An instance may start while Redis is unavailable. But with a wrong certificate or login it would look ready and never dispatch. */
  private async refuseLastingFault(): Promise<void> {
    const tried: Redis[] = [];
    try {
      await probeRedis(this.settings.env.REDIS_URL, REDIS_TIMEOUT_MS, tried);
    } catch (error) {
      if (error instanceof RedisFault && error.lasting)
        throw new StartError(`REDIS_URL can't be used: ${error.message}.\n${error.cure}`);
    } finally {
      for (const client of tried) client.disconnect();
    }
  }
}
