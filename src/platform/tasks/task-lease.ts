import type { Clock } from '../database/clock';
import type { Database } from '../database/database';
import type { Transaction } from '../database/transaction';
import type { StoredTaskLease } from './task-lease.entity';
import type { TaskLeasesRepository } from './task-leases.repository';

/** The work of a frozen or killed instance is taken over after this time. */
export const TASK_LEASE_MS = 5000;
const RENEW_MS = 1000;

export class TaskLeaseLost extends Error {
  constructor() {
    super('this instance no longer holds the lease on the task');
  }
}

/** The right to work on one item. It renews itself until it is released, and fences the holder's writes. */
export class TaskLease {
  private readonly lost = new AbortController();
  /** Aborted once the work must stop. */
  readonly signal = this.lost.signal;
  private readonly renewals = setInterval(() => void this.renew(), RENEW_MS).unref();
  private renewing = false;

  constructor(
    private readonly stored: StoredTaskLease,
    /** On the monotonic clock. Until then no other instance takes the item. */
    private validUntil: number,
    private readonly repository: TaskLeasesRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Looks at the time itself, as a process that was frozen may do other work before its timers fire. */
  get held(): boolean {
    if (performance.now() >= this.validUntil) this.abort();
    return !this.signal.aborted;
  }

  /** Call it before each effect outside the database. */
  throwIfLost(): void {
    if (!this.held) throw new TaskLeaseLost();
  }

  /** A transaction that commits only while no other instance has taken the item, and not after a restore. */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.database.transaction(async (tx) => {
      if (!(await this.repository.lockIfHeld(tx, this.stored))) this.abort();
      this.throwIfLost();
      return work(tx);
    });
  }

  /** Stops the work, and lets another worker have the item at once. Safe to repeat. */
  async release(): Promise<void> {
    this.abort();
    // If this fails, the lease runs out by itself.
    await this.database.transaction((tx) => this.repository.deleteIfHeld(tx, this.stored)).catch(() => undefined);
  }

  private abort(): void {
    clearInterval(this.renewals);
    this.lost.abort(new TaskLeaseLost());
  }

  private async renew(): Promise<void> {
    if (!this.held || this.renewing) return;
    this.renewing = true;
    const askedAt = performance.now();
    try {
      if (await this.repository.renewIfHeld(this.stored, this.clock.now())) this.validUntil = askedAt + TASK_LEASE_MS;
      else this.abort();
    } catch {
      // The next renewal may succeed. If none does, the lease runs out.
    } finally {
      this.renewing = false;
    }
  }
}
