import { groupBy } from '../../platform/util/group-by';
import type { QueuedBuild } from '../../queue/lane';
import { hasAged } from '../rules/priority-ageing';
import type { FleetSnapshot, RequirementClass } from '../snapshot/fleet-snapshot';
import { compareEntries, insertSorted, type LaneEntry, type PriorityBucket } from '../snapshot/lane-index';
import type { PlacementTarget } from '../snapshot/placement-target';
import { pickByFairShare } from './fair-share';

/** Iterates over the lanes of one bucket without changing the bucket. */
export interface BucketCursor extends PriorityBucket {
  requirementClass: RequirementClass;
  /** How many of the entries have yet to have their turn. */
  remaining: number;
  /** Lanes that have had a turn, each with its next head. */
  requeued: LaneEntry[];
}

/** The cursor's next lane. */
export function frontOf({ entries, remaining, requeued }: BucketCursor): LaneEntry {
  const [next, returned] = [entries[remaining - 1], requeued.at(-1)];
  return (next && (!returned || compareEntries(next, returned) < 0) ? next : returned) as LaneEntry;
}

/** The priority of the build that the controller started last. */
export function lastPriorityOn({ running, past }: PlacementTarget): number {
  const latest = [...past, ...running].sort((a, b) => a.placedAt - b.placedAt).at(-1);
  return latest?.priority ?? -1;
}

/**
 * Orders cursors by fair share between tenants, and by age within a tenant. Each tenant's cursors are kept sorted, so
 * that a turn compares one cursor of each tenant.
 */
class FairShareQueue {
  /** The next cursor to go is the last of its list. */
  private readonly byTenant: Map<string, BucketCursor[]>;

  constructor(cursors: BucketCursor[]) {
    this.byTenant = groupBy(cursors, ({ tenant }) => tenant);
    for (const own of this.byTenant.values()) own.sort((a, b) => compareEntries(frontOf(b), frontOf(a)));
  }

  next(snapshot: FleetSnapshot): BucketCursor | undefined {
    const claims = [...this.byTenant].map(([tenant, own]) => {
      const cursor = own.at(-1) as BucketCursor;
      return { cursor, tenant, targets: cursor.requirementClass.targets, buildId: frontOf(cursor).lane.head.id };
    });
    return pickByFairShare(claims, snapshot)?.cursor;
  }

  add(cursor: BucketCursor): void {
    const own = this.byTenant.get(cursor.tenant) ?? [];
    this.byTenant.set(cursor.tenant, own);
    insertSorted(own, cursor, frontOf);
  }

  delete(cursor: BucketCursor): void {
    const own = this.byTenant.get(cursor.tenant) ?? [];
    const index = own.lastIndexOf(cursor);
    if (index >= 0) own.splice(index, 1);
    if (own.length === 0) this.byTenant.delete(cursor.tenant);
  }
}

/** The order in which waiting builds are offered a slot: by priority, then by fair share, then by age. */
export class RoundQueue {
  /** The cursors that still have lanes to offer. */
  private readonly cursors: Set<BucketCursor>;
  private readonly byClass: Map<RequirementClass, BucketCursor[]>;
  /** The highest priority comes first. */
  private readonly byPriority: Map<number, FairShareQueue>;

  constructor(
    classes: RequirementClass[],
    private readonly snapshot: FleetSnapshot,
  ) {
    const cursors = classes.flatMap((requirementClass) =>
      requirementClass.buckets.map(({ key, tenant, priority, ageing, entries }): BucketCursor => {
        return {
          key,
          tenant,
          priority,
          ageing,
          entries,
          requirementClass,
          remaining: entries.length,
          requeued: [],
        };
      }),
    );
    this.cursors = new Set(cursors);
    this.byClass = groupBy(cursors, ({ requirementClass }) => requirementClass);
    const levels = [...groupBy(cursors, ({ priority }) => priority)].sort(([a], [b]) => b - a);
    this.byPriority = new Map(
      levels.map(([priority, cursorsOfLevel]) => [priority, new FairShareQueue(cursorsOfLevel)]),
    );
  }

  /** The cursor whose next lane has the turn. */
  first(): BucketCursor | undefined {
    for (const level of this.byPriority.values()) {
      const cursor = level.next(this.snapshot);
      if (cursor) return cursor;
    }
    return undefined;
  }

  /**
   * Yields, in order, the wanted cursors below `priority` whose next lanes have aged up to that priority. A cursor is
   * yielded again only if it has advanced.
   */
  *aged(priority: number, isWanted: (cursor: BucketCursor) => boolean): Generator<BucketCursor> {
    if ([...this.byPriority.keys()].every((other) => other >= priority)) return;
    const isDue = (cursor: BucketCursor) =>
      cursor.priority < priority &&
      this.cursors.has(cursor) &&
      hasAged(frontOf(cursor).lane.head.since, cursor.ageing, priority - cursor.priority, this.snapshot.now) &&
      isWanted(cursor);
    const due = new FairShareQueue([...this.cursors].filter(isDue));
    for (let cursor; (cursor = due.next(this.snapshot));) {
      due.delete(cursor);
      if (!isDue(cursor)) continue;
      const front = frontOf(cursor);
      yield cursor;
      if (isDue(cursor) && frontOf(cursor) !== front) due.add(cursor);
    }
  }

  /** Moves the cursor past its next lane. Given the lane's next `head`, the lane queues again. */
  advance(cursor: BucketCursor, head?: QueuedBuild): void {
    const [entry, level] = [frontOf(cursor), this.byPriority.get(cursor.priority)];
    level?.delete(cursor);
    if (entry === cursor.requeued.at(-1)) cursor.requeued.pop();
    else cursor.remaining--;
    if (head) insertSorted(cursor.requeued, { ...entry, lane: { ...entry.lane, head } }, (it) => it);
    if (cursor.remaining + cursor.requeued.length > 0) level?.add(cursor);
    else this.cursors.delete(cursor);
  }

  drop(cursor: BucketCursor): void {
    if (this.cursors.delete(cursor)) this.byPriority.get(cursor.priority)?.delete(cursor);
  }

  dropClass(requirementClass: RequirementClass): void {
    for (const cursor of this.byClass.get(requirementClass) ?? []) this.drop(cursor);
  }
}
