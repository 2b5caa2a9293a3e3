import { groupBy } from '../../platform/util/group-by';
import type { QueuedBuild } from '../../queue/lane';
import { pickByFairShare } from './fair-share';
import { compareEntries, insertSorted, type PriorityBucket, type LaneEntry } from '../snapshot/lane-index';
import { hasAged, type PlacementTarget } from '../snapshot/placement-target';
import type { RequirementClass, FleetSnapshot } from '../snapshot/fleet-snapshot';

/** A round's way through a rank, which it leaves as it is. */
export interface BucketCursor extends PriorityBucket {
  requirementClass: RequirementClass;
  /** How many of the runners have yet to have their turn. */
  remaining: number;
  /** Lanes that have had one, with their next heads. */
  requeued: LaneEntry[];
}

export function frontOf({ entries: runners, remaining: left, requeued: again }: BucketCursor): LaneEntry {
  const [next, returned] = [runners[left - 1], again.at(-1)];
  return (next && (!returned || compareEntries(next, returned) < 0) ? next : returned) as LaneEntry;
}

/** The priority of the build that the controller started last. */
export function lastPriorityOn({ running: occupants, past }: PlacementTarget): number {
  const latest = [...past, ...occupants].sort((a, b) => a.placedAt - b.placedAt).at(-1);
  return latest?.priority ?? -1;
}

/** Files among which fair share and then age decide. Each tenant's are kept in order, so a turn looks at one of them. */
class FairShareQueue {
  /** The one that goes first stands last. */
  private readonly byTenant: Map<string, BucketCursor[]>;

  constructor(files: BucketCursor[]) {
    this.byTenant = groupBy(files, ({ tenant }) => tenant);
    for (const own of this.byTenant.values()) own.sort((a, b) => compareEntries(frontOf(b), frontOf(a)));
  }

  next(scene: FleetSnapshot): BucketCursor | undefined {
    const claims = [...this.byTenant].map(([tenant, own]) => {
      const file = own.at(-1) as BucketCursor;
      return { file, tenant, targets: file.requirementClass.targets, buildId: frontOf(file).lane.head.id };
    });
    return pickByFairShare(claims, scene)?.file;
  }

  add(file: BucketCursor): void {
    const own = this.byTenant.get(file.tenant) ?? [];
    this.byTenant.set(file.tenant, own);
    insertSorted(own, file, frontOf);
  }

  delete(file: BucketCursor): void {
    const own = this.byTenant.get(file.tenant) ?? [];
    const index = own.lastIndexOf(file);
    if (index >= 0) own.splice(index, 1);
    if (own.length === 0) this.byTenant.delete(file.tenant);
  }
}

/** The order in which waiting builds are offered a slot: by priority, then by fair share, then by age. */
export class RoundQueue {
  /** Those that are still in the line. */
  private readonly files: Set<BucketCursor>;
  private readonly byKind: Map<RequirementClass, BucketCursor[]>;
  /** The highest comes first. */
  private readonly byPriority: Map<number, FairShareQueue>;

  constructor(
    kinds: RequirementClass[],
    private readonly fleetSnapshot: FleetSnapshot,
  ) {
    const files = kinds.flatMap((kind) =>
      kind.buckets.map(({ key, tenant, priority, ageing, entries: runners }): BucketCursor => {
        return {
          key,
          tenant,
          priority,
          ageing,
          entries: runners,
          requirementClass: kind,
          remaining: runners.length,
          requeued: [],
        };
      }),
    );
    this.files = new Set(files);
    this.byKind = groupBy(files, ({ requirementClass: kind }) => kind);
    const levels = [...groupBy(files, ({ priority }) => priority)].sort(([a], [b]) => b - a);
    this.byPriority = new Map(levels.map(([priority, level]) => [priority, new FairShareQueue(level)]));
  }

  /** The file whose front is next. */
  first(): BucketCursor | undefined {
    for (const rivals of this.byPriority.values()) {
      const file = rivals.next(this.fleetSnapshot);
      if (file) return file;
    }
    return undefined;
  }

  /**
   * In their turns, the wanted files below `priority` whose fronts have waited long enough to make up for that. A file
   * comes again only with another front.
   */
  *aged(priority: number, isWanted: (file: BucketCursor) => boolean): Generator<BucketCursor> {
    if ([...this.byPriority.keys()].every((level) => level >= priority)) return;
    const isDue = (file: BucketCursor) =>
      file.priority < priority &&
      this.files.has(file) &&
      hasAged(frontOf(file).lane.head.since, file.ageing, priority - file.priority, this.fleetSnapshot.now) &&
      isWanted(file);
    const rivals = new FairShareQueue([...this.files].filter(isDue));
    for (let file; (file = rivals.next(this.fleetSnapshot));) {
      rivals.delete(file);
      if (!isDue(file)) continue;
      const front = frontOf(file);
      yield file;
      if (isDue(file) && frontOf(file) !== front) rivals.add(file);
    }
  }

  /** Takes the front out. With its next head, the lane lines up again. */
  advance(file: BucketCursor, head?: QueuedBuild): void {
    const [runner, rivals] = [frontOf(file), this.byPriority.get(file.priority)];
    rivals?.delete(file);
    if (runner === file.requeued.at(-1)) file.requeued.pop();
    else file.remaining--;
    if (head) insertSorted(file.requeued, { ...runner, lane: { ...runner.lane, head } }, (it) => it);
    if (file.remaining + file.requeued.length > 0) rivals?.add(file);
    else this.files.delete(file);
  }

  drop(file: BucketCursor): void {
    if (this.files.delete(file)) this.byPriority.get(file.priority)?.delete(file);
  }

  dropClass(kind: RequirementClass): void {
    for (const file of this.byKind.get(kind) ?? []) this.drop(file);
  }
}
