import { isDatabaseUnavailable } from '../database/database-errors';
import { type Log, messageOf } from '../logging/log';
import { oneLine } from '../text/words';
import type { Background } from './background';
import type { FailurePolicy } from './failure-policy';
import { isItemFault } from './item-fault';

/** The pause after a failure doubles each time, so these tries take 127 first pauses: about JSCHED_GIVE_UP_AFTER_MS. */
const TRIES = 8;
const FIRST_PAUSES_IN_ALL = 2 ** (TRIES - 1) - 1;
/** From this many failures in a row, an item shows in the alert, the metrics and the doctor. */
const REPORTED_FROM = 6;
/** When a store is at fault, work should go on soon after it is mended. */
const DOUBLINGS_FOR_A_STORE = 3;
const CAUSE_LENGTH = 500;

/** One of the things that a loop works through. */
export interface RetryItem {
  id: number | string;
  /** Called when the item has failed too often by its own fault, and after each further failure. Without this, it is tried for ever. */
  giveUp?: (cause: string) => Promise<unknown>;
  /** How many failures in a row are too many. */
  tries?: number;
}

/** The id under which a loop counts the failures of a whole run. */
export const WHOLE_RUN = '';

interface Failure {
  /** How many failures came in a row. `own` counts the last of them that were the item's own fault. */
  count: number;
  own: number;
  retryAt: number;
  cause: string;
}

export interface RetryOptions {
  /** What is being done, such as "firing timers". It is a label in the metrics. */
  name: string;
  /** What its items are, such as "job". */
  item?: string;
  /** The time between sweeps. */
  everyMs?: number;
}

/** Keeps one item's failure from the rest: it is set aside for a pause that doubles, and the others go on. */
export class Retries {
  /** Failures since this process began. */
  total = 0;
  private readonly failures = new Map<RetryItem['id'], Failure>();

  constructor(
    readonly options: RetryOptions,
    private readonly policy: FailurePolicy,
    protected readonly background: Background,
    private readonly log: Log,
  ) {}

  isOutage(error: unknown): boolean {
    return this.policy.isOutage(error);
  }

  isSetAside(id: RetryItem['id']): boolean {
    return performance.now() < (this.failures.get(id)?.retryAt ?? 0);
  }

  /** The ids to leave out of a query with a LIMIT, which they could otherwise fill. Never empty, so that it suits `NOT IN (?)`. */
  get setAside(): RetryItem['id'][] {
    return [0, ...[...this.failures.keys()].filter((id) => id !== WHOLE_RUN && this.isSetAside(id))];
  }

  /** Gives undefined if the item is set aside, or fails. Rejects only in an outage. */
  async attempt<T>(item: RetryItem, work: () => T | Promise<T>): Promise<T | undefined> {
    if (this.isSetAside(item.id)) return undefined;
    try {
      const result = await work();
      this.succeeded(item.id);
      return result;
    } catch (error) {
      this.failed(item, error);
      return undefined;
    }
  }

  /** As `attempt`, for work that the loop doesn't wait for. Never rejects. */
  start(item: RetryItem, work: () => Promise<unknown>): Promise<void> {
    return this.background.run(this.options.name, () => this.attempt(item, work));
  }

  /** Does the work for all rows at once and, if that fails, for each alone. So a failure must leave nothing half done. */
  async batch<Row>(
    rows: Row[],
    itemOf: (row: Row) => RetryItem,
    work: (rows: Row[]) => Promise<unknown>,
  ): Promise<void> {
    const hasFailed = (row: Row) => this.failures.has(itemOf(row).id);
    const together = rows.filter((row) => !hasFailed(row));
    let alone = rows.filter(hasFailed);
    try {
      if (together.length > 0) await work(together);
    } catch (error) {
      if (this.isOutage(error)) throw error;
      alone = rows;
    }
    for (const row of alone) await this.attempt(itemOf(row), () => work([row]));
  }

  succeeded(id: RetryItem['id']): void {
    this.failures.delete(id);
  }

  /** Sets the item aside, or throws the error again if it is an outage's. Failures within one pause count once. */
  failed({ id, giveUp, tries = TRIES }: RetryItem, error: unknown): void {
    const { policy, log, background } = this;
    if (policy.isOutage(error)) throw error;
    if (this.isSetAside(id)) return;
    const before = this.failures.get(id);
    const count = (before?.count ?? 0) + 1;
    const own = isItemFault(error) ? (before?.own ?? 0) + 1 : 0;
    const doublings = own ? own - 1 : Math.min(count - 1, DOUBLINGS_FOR_A_STORE);
    const pauseMs = policy.giveUpAfterMs * Math.min(2 ** doublings / FIRST_PAUSES_IN_ALL, 1);
    const cause = oneLine(messageOf(error), CAUSE_LENGTH);
    this.failures.set(id, { count, own, retryAt: performance.now() + pauseMs, cause });
    this.total++;
    const what = `${this.options.name} failed${this.forItem(id)}`;
    // A broken connection is most often an outage that the heartbeat has yet to notice.
    if (count >= REPORTED_FROM || !isDatabaseUnavailable(error)) log.error(what, error, { inARow: count });
    if (giveUp && own >= tries) void background.run(`giving up after ${what}`, () => giveUp(cause));
  }

  /** What keeps failing, in words, or null. Forgets the items that are no longer tried. */
  persistentFailure(): string | null {
    const goneBefore = performance.now() - Math.max(this.policy.giveUpAfterMs, 3 * (this.options.everyMs ?? 1000));
    for (const [id, { retryAt }] of this.failures) if (retryAt < goneBefore) this.failures.delete(id);
    const [first, ...others] = [...this.failures].filter(([, { count }]) => count >= REPORTED_FROM);
    if (!first) return null;
    const [id, { cause }] = first;
    return `It keeps failing${this.forItem(id)}${others.length > 0 ? ` and ${others.length} more` : ''}: ${cause}`;
  }

  clear(): void {
    this.failures.clear();
  }

  private forItem(id: RetryItem['id']): string {
    return id === WHOLE_RUN ? '' : ` for ${this.options.item ?? 'item'} ${id}`;
  }
}
