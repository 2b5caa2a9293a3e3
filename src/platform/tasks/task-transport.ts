import { Injectable } from '@nestjs/common';
import { Queue, Worker } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';
import { Settings } from '../config/settings';
import { Database } from '../database/database';
import { Standby } from '../leadership/standby';
import { RedisConnection } from '../redis/redis-connection';
import type { TaskItem, TaskOptions } from './task';
import { TASK_LEASE_MS } from './task-lease';

/** Longer than the 10 s for which BullMQ may wait for a job in one command. */
const WORKER_COMMAND_TIMEOUT_MS = 15_000;

/**
 * A connection that stays closed once it has ended. BullMQ connects again after a wait that took too long, even if the
 * worker was closed meanwhile, and that connection would keep the process from exiting.
 */
class SingleUseConnection extends Redis {
  constructor(options: Omit<RedisOptions, 'replyMapping'>) {
    super({ ...options, retryStrategy: null, sentinelRetryStrategy: () => null });
    this.on('error', () => undefined);
  }

  override connect(): Promise<void> {
    return this.status === 'end' ? Promise.reject(new Error("the worker's connection has ended")) : super.connect();
  }

  /** BullMQ waits for jobs on a duplicate. */
  override duplicate(override?: Partial<RedisOptions>): Redis {
    return new SingleUseConnection({ ...this.options, ...override });
  }
}

/** Makes the BullMQ queues and workers of tasks. */
@Injectable()
export class TaskTransport {
  constructor(
    private readonly redis: RedisConnection,
    private readonly database: Database,
    private readonly standby: Standby,
    private readonly settings: Settings,
  ) {}

  /** Then no task is done, and the keys in Redis may be those of the installation that this database was cloned from. */
  get onStandby(): boolean {
    return this.standby.active;
  }

  get usable(): boolean {
    return !this.onStandby && this.redis.ready;
  }

  /** It uses the shared connection, on which a command fails at once while Redis is unavailable. */
  openQueue({ queue }: TaskOptions): Queue<TaskItem> {
    return new Queue<TaskItem>(queue, {
      connection: this.redis.client,
      prefix: this.prefix,
      skipWaitingForReady: true,
      skipVersionCheck: true,
      streams: { events: { maxLen: 1 } },
      // A job that was kept would block its id.
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      // The shared connection reports its own outages.
    }).on('error', () => undefined);
  }

  /**
   * The worker closes itself at the first error or lost connection, and the caller then opens another. Left to recover
   * by itself, BullMQ repeats a refused command without a pause.
   */
  openWorker(
    { queue, concurrency }: TaskOptions,
    work: (item: TaskItem) => Promise<boolean>,
  ): Worker<TaskItem, boolean> {
    const connection = new SingleUseConnection({
      ...this.settings.env.REDIS_URL,
      maxRetriesPerRequest: null,
      commandTimeout: WORKER_COMMAND_TIMEOUT_MS,
      disconnectTimeout: 100,
    });
    const worker = new Worker<TaskItem, boolean>(queue, ({ data }) => work(data), {
      connection,
      prefix: this.prefix,
      concurrency,
      skipVersionCheck: true,
      // The job of a worker that died is offered again about when its lease runs out, however often that happens.
      lockDuration: TASK_LEASE_MS,
      stalledInterval: 1000,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: 100,
    });
    const close = () => void worker.close(true);
    return worker
      .on('error', close)
      .on('ioredis:close', close)
      .on('closed', () => connection.disconnect());
  }

  /** A clone of the database has the installation's id too, but an era of its own. */
  private get prefix(): string {
    return `${this.redis.prefix}:tasks:${this.database.identity.era}`;
  }
}
