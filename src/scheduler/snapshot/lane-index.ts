import { waitsForOtherJobs } from '../../jobs/versions/order-of-version';
import { Buckets } from '../../platform/util/buckets';
import type { Lane } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { isLongDuration } from './long-build-locks';

export interface LaneEntry {
  lane: Lane;
  /** A long build is ordered as if it had been submitted earlier by its own duration. */
  headStartMs: number;
}

/**
 * The lanes of one requirement class that have the same tenant, priority and ageing, so that only age orders them. The
 * next to go is the last entry.
 */
export interface PriorityBucket {
  key: string;
  tenant: string;
  priority: number;
  ageing: number;
  entries: LaneEntry[];
}

/** Below zero if `a` goes first. Long builds get a head start, as a burst ends sooner when they don't start last. */
export const compareEntries = (a: LaneEntry, b: LaneEntry): number =>
  (a.headStartMs !== b.headStartMs && a.lane.head.since - a.headStartMs - (b.lane.head.since - b.headStartMs)) ||
  a.lane.head.id - b.lane.head.id;

/** Inserts the item so that the items stay sorted by their entries, with the next to go at the end. */
export function insertSorted<Item>(items: Item[], item: Item, entryOf: (item: Item) => LaneEntry): void {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareEntries(entryOf(items[middle] as Item), entryOf(item)) > 0) low = middle + 1;
    else high = middle;
  }
  items.splice(low, 0, item);
}

/** Keeps the waiting lanes sorted as they change, so that a round looks only at the lanes whose turn comes. */
export class LaneIndex {
  /** The buckets of each requirement class. */
  readonly classes = new Map<string, Map<string, PriorityBucket>>();
  /** For each concurrency group, its oldest waiting build and its highest priority. */
  readonly groups = new Map<string, { firstId: number; topPriority: number }>();
  /** The lanes that need lockable resources, by tenant. All others are under `undefined`. */
  readonly withResources = new Buckets(({ tenant, resources }: Lane) => resources && tenant);
  /** The lanes of children for which a build waits, by tenant. All others are under `undefined`. */
  readonly awaited = new Buckets(({ tenant, start }: Lane) => start.awaited && tenant);
  readonly byGroup = new Buckets(({ group }: Lane) => group?.key);
  /** The lanes whose builds wait while those of certain other jobs run. */
  readonly waitingForOtherJobs = new Set<Lane>();
  private readonly positions = new Map<string, { bucket: PriorityBucket; entry: LaneEntry }>();
  private readonly byTenant = new Buckets(({ tenant }: Lane) => tenant);
  private readonly byJob = new Buckets(({ job }: Lane) => job.id);
  private readonly byJobAndClass = new Buckets(({ job, classKey }: Lane) => `${job.id} ${classKey}`);
  private readonly byPriority = new Buckets(({ priority }: Lane) => priority);
  private readonly indexes = [
    this.byTenant,
    this.byJob,
    this.byJobAndClass,
    this.byPriority,
    this.byGroup,
    this.withResources,
    this.awaited,
  ];

  constructor(
    readonly config: SchedulingConfig,
    lanes: Iterable<Lane> = [],
  ) {
    for (const lane of lanes) this.put(lane);
  }

  get size(): number {
    return this.positions.size;
  }

  /**
   * Whether a round needs the attempts that have ended. They matter only between tenants, between priorities, and
   * between requirement classes that share a tenant's cap or a serial job.
   */
  get needsHistory(): boolean {
    if (this.byTenant.size > 1 || this.byPriority.size > 1) return true;
    const isCapped = this.byTenant.keys().some((tenant) => this.config.quotaOf(tenant).maxRunning !== null);
    return isCapped ? this.classes.size > 1 : this.byJobAndClass.size > this.byJob.size;
  }

  get tenantsWantingResources(): string[] {
    return this.withResources.keys().filter((tenant) => tenant !== undefined);
  }

  get(key: string): Lane | undefined {
    return this.positions.get(key)?.entry.lane;
  }

  /** The lanes of a tenant (by name) or a job (by id). */
  lanesOf(subject: string | number): ReadonlySet<Lane> {
    return typeof subject === 'string' ? this.byTenant.of(subject) : this.byJob.of(subject);
  }

  /** Adds the lane, or replaces what was known of it. */
  put(lane: Lane): void {
    this.remove(lane.key);
    if (lane.group) this.updateGroup(lane.group.key, [lane], this.groups.get(lane.group.key));
    for (const index of this.indexes) index.add(lane);
    if (waitsForOtherJobs(lane.version)) this.waitingForOtherJobs.add(lane);
    this.addToBucket(lane);
  }

  remove(key: string): void {
    const lane = this.get(key);
    if (!lane) return;
    this.removeFromBucket(lane);
    for (const index of this.indexes) index.delete(lane);
    this.waitingForOtherJobs.delete(lane);
    if (lane.group) this.updateGroup(lane.group.key, this.byGroup.of(lane.group.key));
  }

  private updateGroup(
    key: string,
    lanes: Iterable<Lane>,
    { firstId, topPriority } = { firstId: Infinity, topPriority: -1 },
  ): void {
    for (const { head, priority } of lanes)
      [firstId, topPriority] = [Math.min(firstId, head.id), Math.max(topPriority, priority)];
    const before = this.groups.get(key)?.topPriority;
    if (topPriority < 0) this.groups.delete(key);
    else this.groups.set(key, { firstId, topPriority });
    if (topPriority === before) return;
    for (const lane of this.byGroup.of(key)) {
      this.removeFromBucket(lane);
      this.addToBucket(lane);
    }
  }

  private addToBucket(lane: Lane): void {
    const { tenant, classKey, group, meanMs } = lane;
    const policy = this.config.policyOf(tenant, lane.version);
    const { ageing } = policy;
    // A build takes on the highest priority in its concurrency group, as the later builds of the group have to wait for
    // it.
    const priority = (group && this.groups.get(group.key)?.topPriority) ?? lane.priority;
    const key = `${priority} ${ageing} ${tenant}`;
    const buckets = this.classes.get(classKey) ?? new Map<string, PriorityBucket>();
    const bucket = buckets.get(key) ?? { key, tenant, priority, ageing, entries: [] };
    this.classes.set(classKey, buckets.set(key, bucket));
    const entry = { lane, headStartMs: isLongDuration(policy, meanMs) ? meanMs : 0 };
    insertSorted(bucket.entries, entry, (it) => it);
    this.positions.set(lane.key, { bucket, entry });
  }

  private removeFromBucket({ key, classKey }: Lane): void {
    const position = this.positions.get(key);
    if (!position) return;
    const { bucket, entry } = position;
    this.positions.delete(key);
    bucket.entries.splice(bucket.entries.lastIndexOf(entry), 1);
    const buckets = this.classes.get(classKey);
    if (bucket.entries.length === 0 && buckets?.delete(bucket.key) && buckets.size === 0) this.classes.delete(classKey);
  }
}

export const lanesIn = (buckets: Iterable<PriorityBucket>): Lane[] =>
  [...buckets].flatMap(({ entries }) => entries.map(({ lane }) => lane));

/** The needs of a requirement class. All of its lanes have the same, so any lane will do. */
export const needsIn = ([bucket]: Iterable<PriorityBucket>): Lane['needs'] => bucket?.entries[0]?.lane.needs ?? [];
