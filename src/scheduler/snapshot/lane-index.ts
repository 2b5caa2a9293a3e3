import { Buckets } from '../../platform/util/buckets';
import type { Lane } from '../../queue/lane';
import type { SchedulingConfig } from '../../queue/scheduling-config';
import { isLongDuration } from './long-build-locks';

export interface LaneEntry {
  lane: Lane;
  /** A long build stands in line as if it had been submitted that much earlier: by its own duration. */
  headStartMs: number;
}

/** Lanes of one kind that only age sets apart. The one that goes first stands last. */
export interface PriorityBucket {
  key: string;
  tenant: string;
  priority: number;
  ageing: number;
  entries: LaneEntry[];
}

/** Below zero if `a` goes first. A burst ends sooner when its long builds don't start last. */
export const compareEntries = (a: LaneEntry, b: LaneEntry): number =>
  (a.headStartMs !== b.headStartMs && a.lane.head.since - a.headStartMs - (b.lane.head.since - b.headStartMs)) ||
  a.lane.head.id - b.lane.head.id;

/** Keeps the items in the order of their runners. */
export function insertSorted<Item>(items: Item[], item: Item, runnerOf: (item: Item) => LaneEntry): void {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compareEntries(runnerOf(items[middle] as Item), runnerOf(item)) > 0) low = middle + 1;
    else high = middle;
  }
  items.splice(low, 0, item);
}

/** The waiting lanes, kept in order as they change, so that a round looks only at those whose turn comes. */
export class LaneIndex {
  /** The ranks of each kind of requirement. */
  readonly classes = new Map<string, Map<string, PriorityBucket>>();
  /** For each concurrency group, its oldest waiting build and its highest priority. */
  readonly groups = new Map<string, { first: number; top: number }>();
  private readonly places = new Map<string, { bucket: PriorityBucket; entry: LaneEntry }>();
  private readonly byTenant = new Buckets(({ tenant }: Lane) => tenant);
  private readonly byJob = new Buckets(({ job }: Lane) => job.id);
  private readonly byJobAndKind = new Buckets(({ job, classKey }: Lane) => `${job.id} ${classKey}`);
  private readonly byPriority = new Buckets(({ priority }: Lane) => priority);
  private readonly byGroup = new Buckets(({ group }: Lane) => group?.key);
  private readonly indexes = [this.byTenant, this.byJob, this.byJobAndKind, this.byPriority, this.byGroup];

  constructor(
    readonly config: SchedulingConfig,
    lanes: Iterable<Lane> = [],
  ) {
    for (const lane of lanes) this.put(lane);
  }

  get size(): number {
    return this.places.size;
  }

  /** What has ended matters only between tenants, between priorities, and between kinds that share a cap or a job's turn. */
  get needsHistory(): boolean {
    if (this.byTenant.size > 1 || this.byPriority.size > 1) return true;
    const isCapped = this.byTenant.keys().some((tenant) => this.config.quotaOf(tenant).maxRunning !== null);
    return isCapped ? this.classes.size > 1 : this.byJobAndKind.size > this.byJob.size;
  }

  get(key: string): Lane | undefined {
    return this.places.get(key)?.entry.lane;
  }

  /** The lanes of a tenant, or by its id of a job. */
  lanesOf(subject: string | number): ReadonlySet<Lane> {
    return typeof subject === 'string' ? this.byTenant.of(subject) : this.byJob.of(subject);
  }

  /** Adds the lane, or replaces what was known of it. */
  put(lane: Lane): void {
    this.remove(lane.key);
    if (lane.group) this.regroup(lane.group.key, [lane], this.groups.get(lane.group.key));
    for (const index of this.indexes) index.add(lane);
    this.bucket(lane);
  }

  remove(key: string): void {
    const lane = this.get(key);
    if (!lane) return;
    this.unrank(lane);
    for (const index of this.indexes) index.delete(lane);
    if (lane.group) this.regroup(lane.group.key, this.byGroup.of(lane.group.key));
  }

  private regroup(key: string, lanes: Iterable<Lane>, { first, top } = { first: Infinity, top: -1 }): void {
    for (const { head, priority } of lanes) [first, top] = [Math.min(first, head.id), Math.max(top, priority)];
    const before = this.groups.get(key)?.top;
    if (top < 0) this.groups.delete(key);
    else this.groups.set(key, { first, top });
    if (top === before) return;
    for (const lane of this.byGroup.of(key)) {
      this.unrank(lane);
      this.bucket(lane);
    }
  }

  private bucket(lane: Lane): void {
    const { tenant, classKey, group, meanMs } = lane;
    const policy = this.config.policyOf(tenant, lane.version);
    const { ageing } = policy;
    // A build that others in its group have to wait for takes on the highest of their priorities.
    const priority = (group && this.groups.get(group.key)?.top) ?? lane.priority;
    const key = `${priority} ${ageing} ${tenant}`;
    const buckets = this.classes.get(classKey) ?? new Map<string, PriorityBucket>();
    const bucket = buckets.get(key) ?? { key, tenant, priority, ageing, entries: [] };
    this.classes.set(classKey, buckets.set(key, bucket));
    const entry = { lane, headStartMs: isLongDuration(policy, meanMs) ? meanMs : 0 };
    insertSorted(bucket.entries, entry, (it) => it);
    this.places.set(lane.key, { bucket, entry });
  }

  private unrank({ key, classKey }: Lane): void {
    const place = this.places.get(key);
    if (!place) return;
    const { bucket, entry } = place;
    this.places.delete(key);
    bucket.entries.splice(bucket.entries.lastIndexOf(entry), 1);
    const buckets = this.classes.get(classKey);
    if (bucket.entries.length === 0 && buckets?.delete(bucket.key) && buckets.size === 0) this.classes.delete(classKey);
  }
}

export const lanesIn = (buckets: Iterable<PriorityBucket>): Lane[] =>
  [...buckets].flatMap(({ entries }) => entries.map(({ lane }) => lane));

/** Any will do to tell what all of them need. */
export const needsIn = ([bucket]: Iterable<PriorityBucket>): Lane['needs'] => bucket?.entries[0]?.lane.needs ?? [];
