import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Database } from '../database/database';
import { EXTEND, LAPSED, LEASE_MS } from './lease';
import { LeaseThreadClient } from './lease-thread-client';
import { Log } from '../logging/log';
import { Settings } from '../config/settings';
import { isDatabaseUnavailable } from '../database/database-errors';
import { Term } from './term';

const RENEW_MS = 500;
const WATCH_MS = 200;
const HANDOVER_MS = 400;

/** Elects the one instance that places and follows builds, by a lease on the database's clock. */
@Injectable()
export class Leadership implements OnModuleDestroy {
  private term?: Term;
  private leaseThread?: LeaseThreadClient;
  private running?: Promise<void>;
  private resigning?: Promise<Term | undefined>;
  private readonly stopping = new AbortController();
  private readonly duties: ((term: Term) => void)[] = [];

  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  get leading(): boolean {
    return this.term?.active ?? false;
  }

  /** Undefined unless this instance leads. Check `working` before new work is begun with it. */
  get currentTerm(): Term | undefined {
    return this.term;
  }

  onTermStart(listener: (term: Term) => void): void {
    this.duties.push(listener);
  }

  /** Makes a `T` for each term, and returns a way to get the current one. */
  perTerm<T>(make: (term: Term) => T): () => T | undefined {
    let current: T | undefined;
    this.duties.push((term) => {
      current = make(term);
      term.onEnd(() => (current = undefined));
    });
    return () => current;
  }

  /** Enters the election. Called once the instance listens. */
  enterElection(): void {
    this.running ??= this.run();
  }

  /**
   * Hands the lead over at once, for good. Resolves when the triggers that were on their way have had their answers, as
   * one that is cut off has an unknown fate.
   */
  async resign(): Promise<void> {
    await (await (this.resigning ??= this.handOver()))?.settled();
  }

  async onModuleDestroy(): Promise<void> {
    await (this.resigning ??= this.handOver());
  }

  private async handOver(): Promise<Term | undefined> {
    this.stopping.abort();
    if (this.term) this.term.closing = true;
    await this.running;
    const { term } = this;
    if (!term) return undefined;
    term.closing = true;
    await Promise.race([term.settled(), delay(HANDOVER_MS, undefined, { ref: false })]);
    this.stepDown('shutting down');
    await this.database.priority
      .query('UPDATE leader_lease SET expiresAt = UTC_TIMESTAMP(3) WHERE epoch = ?', [term.epoch])
      // Then the lease runs out by itself.
      .catch(() => undefined);
    return term;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    do {
      if (this.term && !this.term.active) this.stepDown('the lease ran out');
      try {
        await (this.term ? this.renew(this.term) : this.acquire());
      } catch (error) {
        if (!isDatabaseUnavailable(error) && !this.database.unavailableSince)
          this.log.error('the lease could not be read', error);
      }
    } while (await delay(this.term ? RENEW_MS : WATCH_MS, true, { signal }).catch(() => false));
  }

  private renewalOf({ epoch }: Term): string {
    return `UPDATE leader_lease SET ${EXTEND} WHERE epoch = ${epoch} AND ${this.database.identity.leaseNotRestored}`;
  }

  private async renew(term: Term): Promise<void> {
    const askedAt = performance.now();
    const { affectedRows } = await this.database.priority.query<{ affectedRows: number }>(this.renewalOf(term));
    if (affectedRows !== 1) return this.stepDown('the lease is no longer its own');
    term.validUntil = askedAt + LEASE_MS;
    this.leaseThread?.renewed(term.validUntil, this.renewalOf(term));
  }

  private async acquire(): Promise<void> {
    const [lapsed] = await this.database.priority.query<{ epoch: number }[]>(
      `SELECT epoch FROM leader_lease WHERE ${LAPSED}`,
    );
    if (!lapsed) return;
    const epoch = lapsed.epoch + 1;
    const askedAt = performance.now();
    const won = await this.database.transaction(
      async (tx) => {
        const taken = await tx.execute(
          `UPDATE leader_lease SET epoch = ?, holder = ?, ${EXTEND}
           WHERE epoch = ? AND ${LAPSED} AND ${this.database.identity.leaseNotRestored}`,
          [epoch, `${hostname()}:${process.pid}`, lapsed.epoch],
        );
        // The epoch has a row of its own so that renewing the lease never waits for the leader's transactions.
        if (taken) await tx.execute('UPDATE leader_epoch SET epoch = ?', [epoch]);
        return taken === 1;
      },
      { priority: true },
    );
    if (!won) return;
    this.leaseThread = new LeaseThreadClient(this.settings.env.DATABASE_URL, this.log);
    this.term = new Term(epoch, askedAt + LEASE_MS, this.database, this.leaseThread.deadline);
    this.leaseThread.renewed(this.term.validUntil, this.renewalOf(this.term));
    this.log.info('leading', { epoch });
    for (const duty of this.duties) duty(this.term);
  }

  private stepDown(cause: string): void {
    this.log.info('no longer leading', { epoch: this.term?.epoch, cause });
    this.leaseThread?.stop();
    this.term?.end();
    this.term = undefined;
  }
}
