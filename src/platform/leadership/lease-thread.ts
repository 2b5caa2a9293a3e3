import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { type MessagePort, parentPort } from 'node:worker_threads';
import type { Connection, ConnectionOptions, ResultSetHeader } from 'mysql2/promise';
import type { DatabaseAddress } from '../config/store-urls';
import { LEASE_MS, SharedDeadline } from './lease';

/** A lease that was last renewed this long ago is renewed from here. */
const LATE_MS = 800;
const RETRY_MS = 100;
/** A leader whose main thread has renewed nothing for this long loses the lead. */
const HUNG_MS = 15_000;

export interface RenewalOrder {
  address: DatabaseAddress;
  memory: SharedDeadline['memory'];
  /** Brings the statement after each of the main thread's renewals, and closes when the term ends. */
  port: MessagePort;
}

/** The driver is loaded only now, as most leaders are never late. */
async function connect(address: DatabaseAddress, sockets: Set<Socket>): Promise<Connection> {
  const [mysql, { databaseOptions }, { setUpConnection }] = await Promise.all([
    import('mysql2/promise'),
    import('../database/connection-options.js'),
    import('../database/connection-setup.js'),
  ]);
  const { host, username, password, database, ssl, extra } = databaseOptions(address, sockets);
  const options = { host, user: username, password, database, ssl, ...extra } as ConnectionOptions;
  const connection = (await mysql.createConnection(options)).on('error', () => undefined);
  await setUpConnection(connection);
  return connection;
}

/** Renews one term's lease while the main thread is late, on a connection that lasts no longer than that. */
class Renewer {
  private readonly deadline: SharedDeadline;
  private readonly sockets = new Set<Socket>();
  private connection?: Connection;
  private statement = '';
  private mayRenewUntil = 0;
  private ended = false;

  constructor(private readonly order: RenewalOrder) {
    this.deadline = new SharedDeadline(order.memory);
    order.port.on('close', () => (this.ended = true));
    order.port.on('message', (statement: string) => {
      this.statement = statement;
      this.mayRenewUntil = performance.now() + HUNG_MS - LEASE_MS;
    });
  }

  async run(): Promise<void> {
    while (!this.ended) {
      const before = this.mayRenewUntil;
      if (this.isDue) await this.renew();
      await delay(Math.max(RETRY_MS, this.deadline.leftMs - (LEASE_MS - LATE_MS)));
      if (this.ended || this.mayRenewUntil !== before || this.deadline.leftMs <= 0) this.disconnect();
    }
  }

  /** A lease that has run out, as in a frozen process, is left to its successor. */
  private get isDue(): boolean {
    const { leftMs } = this.deadline;
    return !this.ended && leftMs > 0 && leftMs <= LEASE_MS - LATE_MS && performance.now() < this.mayRenewUntil;
  }

  private async renew(): Promise<void> {
    const overdue = setTimeout(() => {
      for (const socket of this.sockets) socket.destroy(new Error('no answer while the lease lasted'));
    }, this.deadline.leftMs);
    try {
      this.connection ??= await connect(this.order.address, this.sockets);
      if (!this.isDue) return;
      const askedAt = performance.now();
      const [{ affectedRows }] = await this.connection.query<ResultSetHeader>(this.statement);
      if (affectedRows === 1) this.deadline.extendTo(askedAt + LEASE_MS);
      else this.ended = true;
    } catch {
      // The main thread meets the same fault, and reports it.
      this.disconnect();
    } finally {
      clearTimeout(overdue);
    }
  }

  private disconnect(): void {
    this.connection?.end().catch(() => undefined);
    this.connection = undefined;
  }
}

parentPort?.on('message', (order: RenewalOrder) => void new Renewer(order).run());
