import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Settings } from '../config/settings';
import { Database } from '../database/database';
import { isDatabaseUnavailable } from '../database/database-errors';
import { Log } from '../logging/log';
import {
  epochOfLapsedLease,
  releaseLease,
  renewalStatement,
  sendRenewal,
  takeLeaseIfLapsed,
} from './leader.repository';
import { LEASE_MS } from './lease';
import { LeaseThreadClient } from './lease-thread-client';
import { Term } from './term';

const RENEW_MS = 500;
const CANDIDATE_POLL_MS = 200;
const HANDOVER_MS = 400;

/** Elects the one instance that places and follows builds, by a lease on the database's clock. */
@Injectable()
export class Leadership implements OnModuleDestroy {
  private term?: Term;
  private leaseThread?: LeaseThreadClient;
  private running?: Promise<void>;
  private resigning?: Promise<Term | undefined>;
  private readonly stopping = new AbortController();
  private readonly termListeners: ((term: Term) => void)[] = [];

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
    this.termListeners.push(listener);
  }

  /** Enters the election. Called once the instance listens. */
  enterElection(): void {
    this.running ??= this.run();
  }

  /**
   * Hands the lead over at once, for good. Resolves when the triggers that were on their way have had their answers, because
   * nobody can tell whether a trigger that was cut off has started a build.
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
    // If this fails, the lease runs out by itself.
    await releaseLease(this.database.priority, term.epoch).catch(() => undefined);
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
    } while (await delay(this.term ? RENEW_MS : CANDIDATE_POLL_MS, true, { signal }).catch(() => false));
  }

  private renewalOf({ epoch }: Term): string {
    return renewalStatement(epoch, this.database.identity.leaseNotRestored);
  }

  private async renew(term: Term): Promise<void> {
    const askedAt = performance.now();
    if (!(await sendRenewal(this.database.priority, this.renewalOf(term))))
      return this.stepDown('the lease is no longer its own');
    term.validUntil = askedAt + LEASE_MS;
    this.leaseThread?.renewed(term.validUntil, this.renewalOf(term));
  }

  private async acquire(): Promise<void> {
    const lapsed = await epochOfLapsedLease(this.database.priority);
    if (lapsed === undefined) return;
    const epoch = lapsed + 1;
    const askedAt = performance.now();
    const won = await this.database.transaction(
      (tx) => takeLeaseIfLapsed(tx, epoch, `${hostname()}:${process.pid}`, this.database.identity.leaseNotRestored),
      { priority: true },
    );
    if (!won) return;
    this.leaseThread = new LeaseThreadClient(this.settings.env.DATABASE_URL, this.log);
    this.term = new Term(epoch, askedAt + LEASE_MS, this.database, this.leaseThread.deadline);
    this.leaseThread.renewed(this.term.validUntil, this.renewalOf(this.term));
    this.log.info('leading', { epoch });
    for (const listener of this.termListeners) listener(this.term);
  }

  private stepDown(cause: string): void {
    this.log.info('no longer leading', { epoch: this.term?.epoch, cause });
    this.leaseThread?.stop();
    this.term?.end();
    this.term = undefined;
  }
}
