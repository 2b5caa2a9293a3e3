import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { AfterQueryEvent, DataSource, EntityManager, QueryRunner } from 'typeorm';
import { Settings, StartError } from '../config/settings';
import { Keyring } from '../crypto/keyring';
import { requireKeys } from '../crypto/keys.repository';
import { Log } from '../logging/log';
import { Clock } from './clock';
import { databaseFault, databaseOptions } from './connection-options';
import { newDataSource } from './data-source';
import {
  CommitUnconfirmed,
  DatabaseFull,
  DatabaseUnavailable,
  isDatabaseUnavailable,
  isDeadlock,
  isReadOnly,
} from './database-errors';
import { DatabaseIdentityCheck } from './database-identity-check';
import { DiskFullDetector } from './disk-full-detector';
import { IDLE_LIMIT_IGNORED, liftIdleLimit, setIdleLimit, takesIdleLimit } from './idle-limit';
import { readKeys } from './installation.repository';
import { migrate } from './migrate';
import { requireWritable } from './read-only';
import { managerSendingBy, Session, Sql } from './sql';
import { StatementDeadline } from './statement-deadline';
import { type EntityClass, loadedEntities } from './table';
import { Transaction } from './transaction';

/** The most connections that an instance opens, in its two pools and for the thread that keeps a late leader's lease. */
export const CONNECTIONS = { main: 16, side: 2, lease: 1 };

const HEARTBEAT_MS = 500;
const HEARTBEAT_TIMEOUT_MS = 2000;
const TICK_MS = 100;
const DEADLOCK_TRIES = 5;
const START_LOCK = "CONCAT('jsched-start-', CRC32(DATABASE()))";

/** The connection pools, transactions, and the heartbeat that tells whether the database is available. */
export class Database extends Sql {
  /** When the heartbeat was lost, or null while the database answers. */
  unavailableSince: Date | null = null;
  readonly identity = new DatabaseIdentityCheck();
  readonly disk: DiskFullDetector;

  private readonly main: DataSource;
  /** For the heartbeat and the lease, which must not queue behind requests. */
  private readonly side: DataSource;
  private readonly sockets = new Set<Socket>();
  /** MariaDB's connections that have the limit on idle transactions. */
  private readonly limited = new WeakSet<object>();
  private readonly closing = new AbortController();
  private readonly deadline = new StatementDeadline();
  private isMariaDb = false;

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    super();
    this.disk = new DiskFullDetector(settings, clock);
    this.main = this.pool(CONNECTIONS.main, loadedEntities());
    this.side = this.pool(CONNECTIONS.side, []);
  }

  /**
   * While the heartbeat is lost its statements are rejected at once. The getter itself never throws: a throw between two
   * statements of a `Promise.all` would leave the first one's rejection unhandled, which ends the process.
   */
  get manager(): EntityManager {
    if (!this.unavailableSince) return this.main.manager;
    const error = this.unavailableError();
    return managerSendingBy(this.main.createQueryRunner(), () => Promise.reject(error));
  }

  /** The side pool, for raw statements that must not wait for a free connection. */
  get priority(): EntityManager {
    return this.side.manager;
  }

  /** Throws while the heartbeat is lost. */
  requireAvailable(): void {
    if (this.unavailableSince) throw this.unavailableError();
  }

  /** A statement can end its own connection, as one that is too large does. While the heartbeat goes on, that is no outage. */
  isOutage(error: unknown): boolean {
    return error instanceof DatabaseUnavailable || (this.unavailableSince !== null && isDatabaseUnavailable(error));
  }

  async open(): Promise<void> {
    try {
      await Promise.all([this.main.initialize(), this.side.initialize()]);
      const [server] = await this.rows<{ version: string }>('SELECT VERSION() AS version');
      this.isMariaDb = Boolean(server?.version.includes('MariaDB'));
      // Before anything is written.
      requireKeys(Keyring.of(this.settings), await readKeys(this));
      await this.underStartLock(async (sql) => {
        const { finding, cure } = IDLE_LIMIT_IGNORED;
        if (!(await takesIdleLimit(sql, this.isMariaDb))) this.log.warn(`${finding} ${cure}`);
        await migrate(sql, this.log);
      });
      await this.readTime();
    } catch (error) {
      await this.close();
      if (error instanceof StartError) throw error;
      const { message, cure } = databaseFault(error);
      throw new StartError(`DATABASE_URL can't be used: ${message}.${cure ? `\n${cure}` : ''}`);
    }
    // The heartbeat's connection may have reached the new primary while others are still on the old one.
    const leaveReader = {
      afterQuery: ({ error }: AfterQueryEvent) => {
        if (isReadOnly(error)) this.cutConnections();
      },
    };
    this.main.subscribers.push(this.deadline, this.disk, leaveReader);
  }

  /** Starts the heartbeat, once the instance knows which era of the database it runs on. */
  startHeartbeat(era: number): void {
    this.identity.startIn(era);
    void this.runHeartbeat();
  }

  async close(): Promise<void> {
    this.closing.abort();
    const pools = [this.main, this.side].filter((pool) => pool.isInitialized);
    const timer = setTimeout(() => this.cutConnections(), HEARTBEAT_TIMEOUT_MS);
    await Promise.allSettled(pools.map((pool) => pool.destroy()));
    clearTimeout(timer);
    this.cutConnections();
  }

  /** For a provider's factory. Nest shuts nothing down when a provider can't be made, and open pools keep the process alive. */
  closeOnFailure<T>(making: Promise<T>): Promise<T> {
    return making.catch((error: unknown) => this.close().then(() => Promise.reject(error)));
  }

  /** For migrations and recovery: one instance at a time, on one connection whose statements may take any time. */
  async underStartLock<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const runner = this.side.createQueryRunner();
    const sql = new Session(this.main.createEntityManager(runner));
    try {
      const [lock] = await sql.rows<{ held: number }>(`SELECT GET_LOCK(${START_LOCK}, 600) AS held`);
      if (Number(lock?.held) !== 1)
        throw new StartError('Another instance has been migrating or recovering the database for 10 minutes.');
      return await work(sql);
    } finally {
      await sql.execute(`DO RELEASE_LOCK(${START_LOCK})`).catch(() => undefined);
      await runner.release();
    }
  }

  /** Runs `work` at READ COMMITTED, and again after a deadlock. With `snapshot`, all its reads see one moment. */
  async transaction<T>(
    work: (tx: Transaction) => Promise<T>,
    options: { priority?: boolean; snapshot?: boolean } = {},
  ): Promise<T> {
    for (let tries = 1; ; tries++) {
      this.requireAvailable();
      const runner = (options.priority ? this.side : this.main).createQueryRunner();
      try {
        return await this.runOnce(runner, work, options.snapshot);
      } catch (error) {
        if (!isDeadlock(error) || tries === DEADLOCK_TRIES) throw error;
      } finally {
        if (!this.isMariaDb) await runner.query(liftIdleLimit(false)).catch(() => undefined);
        await runner.release();
      }
    }
  }

  private unavailableError(): DatabaseUnavailable {
    return this.disk.fullSince ? new DatabaseFull() : new DatabaseUnavailable();
  }

  private async runOnce<T>(runner: QueryRunner, work: (tx: Transaction) => Promise<T>, snapshot = false): Promise<T> {
    const connection = (await runner.connect()) as object;
    if (!this.limited.has(connection)) await runner.query(setIdleLimit(this.isMariaDb));
    if (this.isMariaDb) this.limited.add(connection);
    await runner.startTransaction(snapshot ? 'REPEATABLE READ' : undefined);
    const tx = new Transaction(runner);
    let result: T;
    try {
      result = await work(tx);
    } catch (error) {
      await runner.rollbackTransaction().catch(() => undefined);
      throw error;
    }
    await runner.commitTransaction().catch((cause: unknown) => {
      throw isDatabaseUnavailable(cause) ? new CommitUnconfirmed('the answer to a commit was lost', { cause }) : cause;
    });
    for (const effect of tx.committed) effect();
    return result;
  }

  private async runHeartbeat(): Promise<void> {
    const { signal } = this.closing;
    while (await delay(HEARTBEAT_MS, true, { signal }).catch(() => false)) {
      void this.disk.check(this.unavailableSince !== null);
      try {
        await this.withHeartbeatTimeout(this.readTime());
        await this.withHeartbeatTimeout(this.identity.check(this.side.manager));
        await this.deadline.enforce();
        if (this.unavailableSince) this.log.info('the database is back');
        this.unavailableSince = null;
      } catch (error) {
        if (!this.unavailableSince && !signal.aborted)
          this.log.warn('the database is away', { cause: databaseFault(error).message });
        this.unavailableSince ??= this.clock.now();
        this.cutConnections();
      }
    }
  }

  private withHeartbeatTimeout(asking: Promise<void>): Promise<void> {
    // Counted in ticks, so that a stall of this process itself is not blamed on the database.
    let ticks = HEARTBEAT_TIMEOUT_MS / TICK_MS;
    const timer = setInterval(() => --ticks < 0 && this.cutConnections(), TICK_MS);
    return asking.finally(() => clearInterval(timer));
  }

  private async readTime(): Promise<void> {
    const askedAt = performance.now();
    const [{ now, server, engine }] = await this.side.query<[{ now: Date; server: number | string; engine: number }]>(
      'SELECT UTC_TIMESTAMP(3) AS now, @@read_only AS server, @@innodb_read_only AS engine',
    );
    // After a failover, open connections still lead to the old primary.
    requireWritable([server, engine]);
    this.clock.set(now, askedAt);
  }

  /** A frozen server never answers or hangs up, so whatever waits for it is failed from this end. */
  private cutConnections(): void {
    for (const socket of this.sockets) socket.destroy(new DatabaseUnavailable());
  }

  private pool(poolSize: number, entities: EntityClass[]): DataSource {
    const access = databaseOptions(this.settings.env.DATABASE_URL, this.sockets);
    return newDataSource({ ...access, poolSize, entities, connectTimeout: HEARTBEAT_TIMEOUT_MS });
  }
}
