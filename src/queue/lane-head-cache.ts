import { Injectable } from '@nestjs/common';
import { type BudgetedLane, LaneMemoryBudget } from './lane-memory-budget';
import { LaneReader, type StoredLane } from './lane-reader';

/** This often a page of the lanes is read again, in case a nudge was missed. */
const CHECK_MS = 2000;
const PAGE = 250;
/** Where there are several pages, all heads are compared this often too. That takes the same share of the time at any size. */
const COMPARE = { leastMs: 5000, msPerLane: 2 };

const isSame = (a: StoredLane, b: StoredLane) =>
  a.head.id === b.head.id &&
  a.version === b.version &&
  a.meanMs === b.meanMs &&
  a.job.name === b.job.name &&
  a.job.disabled === b.job.disabled;

/**
 * Every lane's head, kept up by reading only what has changed. Each instance has one, so that a new leader need not read
 * the backlog before it places. It serves one caller at a time.
 */
@Injectable()
export class LaneHeadCache {
  /** Told of a lane that is new, has another head or job, or is gone. */
  onChange: (key: string, lane?: StoredLane) => void = () => undefined;
  /** Told of the head of a lane that can't be read. It is read again with its page. */
  onUnreadable?: (buildId: number, error: unknown) => void;
  private readonly lanes = new Map<string, StoredLane>();
  private readonly memory = new LaneMemoryBudget();
  private readonly spilled = new Set<string>();
  private touched = new Set<string>();
  private readonly touchedJobs = new Set<number>();
  private doubted = true;
  private trustedAt: number | null = null;
  private comparedAt = 0;
  private refreshing = false;
  private checkedAt = performance.now();
  private checkedUpTo = '';

  constructor(private readonly stored: LaneReader) {}

  /** Since when it has been known to agree with the database, but for a nudge. Null at first, and after a doubt. */
  get inSyncSince(): number | null {
    return this.trustedAt;
  }

  get hasSpilled(): boolean {
    return this.spilled.size > 0;
  }

  all(): Iterable<StoredLane> {
    return this.lanes.values();
  }

  get(key: string): StoredLane | undefined {
    return this.lanes.get(key);
  }

  invalidate(key: string): void {
    this.touched.add(key);
  }

  /** For a build that is being accepted. False if it would begin a lane, and its tenant has no room for one. */
  reserveMemory(lane: BudgetedLane, requires: string): boolean {
    if (!this.memory.hasRoomFor(lane)) return false;
    // Reading it gives the room back, should the build not be stored.
    if (this.memory.add(lane, requires)) this.invalidate(lane.key);
    return true;
  }

  invalidateJob(jobId: number): void {
    this.touchedJobs.add(jobId);
  }

  /** Any number of nudges may have been missed. */
  invalidateAll(): void {
    this.doubted = true;
    this.trustedAt = null;
  }

  /** Returns whether the build may be its lane's head. One that is behind another is read when that leaves. */
  noteNewBuild(key: string, buildId: number): boolean {
    const lane = this.lanes.get(key);
    // A read that is under way may find the lane empty, and be too early for the build.
    const isBehind = lane && !this.refreshing && buildId > lane.head.id;
    if (isBehind) this.enter({ ...lane, spilledHead: Math.min(lane.spilledHead, buildId) });
    else this.invalidate(key);
    return !isBehind;
  }

  /** The hot window has been emptied. */
  markAllSpilled(): void {
    for (const lane of this.lanes.values())
      if (lane.hotHead < Infinity) this.enter({ ...lane, hotHead: Infinity, spilledHead: lane.head.id });
  }

  async refresh(): Promise<void> {
    this.refreshing = true;
    try {
      if (this.doubted || this.isDueForComparison()) await this.compareHeads();
      if (performance.now() - this.checkedAt > CHECK_MS) await this.turnPage();
      if (this.touchedJobs.size > 0)
        for (const { key, job } of this.lanes.values()) if (this.touchedJobs.has(job.id)) this.invalidate(key);
      this.touchedJobs.clear();
      const keys = [...this.touched];
      this.touched = new Set();
      for (let from = 0; from < keys.length; from += 4 * PAGE) await this.read(keys.slice(from, from + 4 * PAGE));
      if (!this.doubted) this.trustedAt ??= performance.now();
    } catch (error) {
      this.invalidateAll();
      throw error;
    } finally {
      this.refreshing = false;
    }
  }

  private isDueForComparison(): boolean {
    const { size } = this.lanes;
    return size > PAGE && performance.now() - this.comparedAt > Math.max(COMPARE.leastMs, size * COMPARE.msPerLane);
  }

  /** From the index alone. A job that was renamed or disabled meanwhile shows when its build is booked. */
  private async compareHeads(): Promise<void> {
    this.doubted = false;
    this.comparedAt = performance.now();
    const found = await this.stored.heads();
    for (const key of this.lanes.keys()) if (!found.has(key)) this.drop(key);
    for (const [key, { hotHead, spilledHead }] of found) {
      const lane = this.lanes.get(key);
      if (lane?.head.id !== Math.min(hotHead, spilledHead) || lane.job.disabled) this.invalidate(key);
      else if (lane.hotHead !== hotHead || lane.spilledHead !== spilledHead)
        this.enter({ ...lane, hotHead, spilledHead });
    }
  }

  private async turnPage(): Promise<void> {
    this.checkedAt = performance.now();
    const after = this.checkedUpTo;
    const keys = await this.stored.keysAfter(after, PAGE);
    const last = keys.length === PAGE ? keys.at(-1) : undefined;
    this.checkedUpTo = last ?? '';
    for (const key of keys) this.invalidate(key);
    for (const key of this.lanes.keys()) if (key > after && key <= (last ?? key)) this.invalidate(key);
    // An instance that dies after a commit has told nobody of its builds, and they should not wait for their page.
    if (after || last)
      for (const key of await this.stored.keysOfNewest(2 * PAGE)) if (!this.get(key)) this.invalidate(key);
  }

  private async read(keys: string[]): Promise<void> {
    const gone = new Set(keys);
    for (const lane of await this.stored.read(keys, this.lanes, this.onUnreadable)) {
      gone.delete(lane.key);
      this.enter(lane);
    }
    for (const key of gone) this.drop(key);
  }

  private enter(lane: StoredLane): void {
    const { key, hotHead, spilledHead } = lane;
    const known = this.lanes.get(key);
    if (spilledHead < Infinity) this.spilled.add(key);
    else this.spilled.delete(key);
    if (known && isSame(known, lane)) return void Object.assign(known, { hotHead, spilledHead });
    this.lanes.set(key, lane);
    this.memory.add(lane, lane.needs);
    this.onChange(key, lane);
  }

  private drop(key: string): void {
    this.spilled.delete(key);
    this.memory.remove(key);
    if (this.lanes.delete(key)) this.onChange(key);
  }
}
