import { groupBy } from '../../platform/util/group-by';
import type { QueuedBuild } from '../../queue/lane';
import type { FleetSnapshot, RequirementClass } from '../snapshot/fleet-snapshot';
import { compareEntries, insertSorted, type LaneEntry, type PriorityBucket } from '../snapshot/lane-index';
import { hasAged, type PlacementTarget } from '../snapshot/placement-target';
import { pickByFairShare } from './fair-share';

/** A round's way through a rank, which it leaves as it is. */
export interface BucketCursor extends PriorityBucket {
  requirementClass: RequirementClass;
  /** How many of the runners have yet to have their turn. */
  remaining: number;
  /** Lanes that have had one, with their next heads. */
  requeued: LaneEntry[];
}

export function frontOf({ entries, remaining: left, requeued: again }: BucketCursor): LaneEntry {
  const [next, returned] = [entries[left - 1], again.at(-1)];
  return (next && (!returned || compareEntries(next, returned) < 0) ? next : returned) as LaneEntry;
}

/** The priority of the build that the controller started last. */
export function lastPriorityOn({ running, past }: PlacementTarget): number {
  const latest = [...past, ...running].sort((a, b) => a.placedAt - b.placedAt).at(-1);
  return latest?.priority ?? -1;
}

/** Files among which fair share and then age decide. Each tenant's are kept in order, so a turn looks at one of them. */
class FairShareQueue {
  /** The one that goes first stands last. */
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
  /** Those that are still in the line. */
  private readonly cursors: Set<BucketCursor>;
  private readonly byKind: Map<RequirementClass, BucketCursor[]>;
  /** The highest comes first. */
  private readonly byPriority: Map<number, FairShareQueue>;

  constructor(
    classes: RequirementClass[],
    private readonly fleetSnapshot: FleetSnapshot,
  ) {
    const cursors = classes.flatMap((classKey) =>
      classKey.buckets.map(({ key, tenant, priority, ageing, entries }): BucketCursor => {
        return {
          key,
          tenant,
          priority,
          ageing,
          entries,
          requirementClass: classKey,
          remaining: entries.length,
          requeued: [],
        };
      }),
    );
    this.cursors = new Set(cursors);
    this.byKind = groupBy(cursors, ({ requirementClass: classKey }) => classKey);
    const levels = [...groupBy(cursors, ({ priority }) => priority)].sort(([a], [b]) => b - a);
    this.byPriority = new Map(levels.map(([priority, level]) => [priority, new FairShareQueue(level)]));
  }

  /** The file whose front is next. */
  first(): BucketCursor | undefined {
    for (const rivals of this.byPriority.values()) {
      const cursor = rivals.next(this.fleetSnapshot);
      if (cursor) return cursor;
    }
    return undefined;
  }

  /**
   * In their turns, the wanted files below `priority` whose fronts have waited long enough to make up for that. A file
   * comes again only with another front.
   */
  *aged(priority: number, isWanted: (cursor: BucketCursor) => boolean): Generator<BucketCursor> {
    if ([...this.byPriority.keys()].every((level) => level >= priority)) return;
    const isDue = (cursor: BucketCursor) =>
      cursor.priority < priority &&
      this.cursors.has(cursor) &&
      hasAged(frontOf(cursor).lane.head.since, cursor.ageing, priority - cursor.priority, this.fleetSnapshot.now) &&
      isWanted(cursor);
    const rivals = new FairShareQueue([...this.cursors].filter(isDue));
    for (let cursor; (cursor = rivals.next(this.fleetSnapshot));) {
      rivals.delete(cursor);
      if (!isDue(cursor)) continue;
      const front = frontOf(cursor);
      yield cursor;
      if (isDue(cursor) && frontOf(cursor) !== front) rivals.add(cursor);
    }
  }

  /** Takes the front out. With its next head, the lane lines up again. */
  advance(cursor: BucketCursor, head?: QueuedBuild): void {
    const [entry, rivals] = [frontOf(cursor), this.byPriority.get(cursor.priority)];
    rivals?.delete(cursor);
    if (entry === cursor.requeued.at(-1)) cursor.requeued.pop();
    else cursor.remaining--;
    if (head) insertSorted(cursor.requeued, { ...entry, lane: { ...entry.lane, head } }, (it) => it);
    if (cursor.remaining + cursor.requeued.length > 0) rivals?.add(cursor);
    else this.cursors.delete(cursor);
  }

  drop(cursor: BucketCursor): void {
    if (this.cursors.delete(cursor)) this.byPriority.get(cursor.priority)?.delete(cursor);
  }

  dropClass(classKey: RequirementClass): void {
    for (const cursor of this.byKind.get(classKey) ?? []) this.drop(cursor);
  }
}
