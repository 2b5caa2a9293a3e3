import type { Database } from '../database/database';
import { sharedTransactions } from '../database/shared-transactions';
import type { Transaction } from '../database/transaction';
import { lockEpoch } from './leader.repository';

export class NotLeader extends Error {
  constructor() {
    super('this instance no longer leads');
  }
}

/** The time from when this instance takes the lease until it loses it. The leader writes through its term, which fences it. */
export class Term {
  /** Set at shutdown: work under way may finish, and none is begun. */
  closing = false;
  /** As `transaction`, for a step of the build with that id. The steps of many builds share a commit. */
  readonly step = sharedTransactions(
    (work) => this.transaction(work),
    (error) => error instanceof NotLeader || this.database.isOutage(error),
  );

  private ended = false;
  private readonly listeners: (() => void)[] = [];
  private readonly pending = new Set<Promise<unknown>>();

  constructor(
    readonly epoch: number,
    /** Monotonic time until which no other instance can have taken the lease. */
    public validUntil: number,
    private readonly database: Database,
    /** How much of the lease is left when the lease thread's renewals are counted too. */
    private readonly sharedDeadline = { leftMs: 0 },
  ) {}

  get active(): boolean {
    return !this.ended && (performance.now() < this.validUntil || this.sharedDeadline.leftMs > 0);
  }

  /** Whether new work may be begun. */
  get working(): boolean {
    return this.active && !this.closing;
  }

  onEnd(listener: () => void): void {
    this.listeners.push(listener);
  }

  end(): void {
    this.ended = true;
    for (const listener of this.listeners.splice(0)) listener();
  }

  /**
   * A transaction that commits only while this epoch is the newest, and not after a restore. The shared lock makes a
   * successor wait for it, so the successor sees all that this term wrote.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.transaction(async (tx) => {
      if ((await lockEpoch(tx, this.database.identity.notRestored)) !== this.epoch) throw new NotLeader();
      return work(tx);
    });
  }

  /** Has a clean shutdown wait a moment for `work` before it hands the lease over. */
  finishBeforeHandover<T>(work: Promise<T>): Promise<T> {
    this.pending.add(work);
    return work.finally(() => this.pending.delete(work));
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.pending);
  }
}
