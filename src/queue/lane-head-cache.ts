import { Injectable } from '@nestjs/common';
import type { Lane } from './lane';
import { type BudgetedLane, LaneMemoryBudget } from './lane-memory-budget';
import { LaneReader, type StoredLane } from './lane-reader';

/** One page of the lanes is read again this often, in case an event was missed. */
const CHECK_PAGE_MS = 2000;
const PAGE = 250;
/**
 * With several pages, all heads are also compared with the database. The interval grows with the lanes, so that
 * comparing takes the same share of the time at any size.
 */
const COMPARE = { leastMs: 5000, msPerLane: 2 };

/** Is told what a refresh finds. */
export interface LaneListener {
  /** The lane is new, or its head or its job has changed. */
  laneChanged(lane: Lane): void;
  laneEmptied(key: string): void;
  /** The lane with this head can't be read. It is tried again when its page is next checked. */
  laneUnreadable(headId: number, error: unknown): void;
}

const isSame = (a: StoredLane, b: StoredLane) =>
  a.head.id === b.head.id &&
  a.version === b.version &&
  a.meanMs === b.meanMs &&
  a.job.name === b.job.name &&
  a.job.disabled === b.job.disabled;

/**
 * Keeps every lane's head in memory, and reads again only the lanes that have changed. Each instance has this cache, so
 * that a new leader need not read the backlog before it places builds. Only one caller at a time may refresh it.
 */
@Injectable()
export class LaneHeadCache {
  private readonly lanes = new Map<string, StoredLane>();
  private readonly memory = new LaneMemoryBudget();
  private readonly spilled = new Set<string>();
  private staleKeys = new Set<string>();
  private readonly staleJobs = new Set<number>();
  private allStale = true;
  private inSyncAt: number | null = null;
  private comparedAt = 0;
  private refreshing = false;
  private checkedAt = performance.now();
  private checkedUpTo = '';

  constructor(private readonly laneReader: LaneReader) {}

  /**
   * Since when the cache has agreed with the database, apart from single events. Null at first, and after
   * `invalidateAll`.
   */
  get inSyncSince(): number | null {
    return this.inSyncAt;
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
    this.staleKeys.add(key);
  }

  /**
   * Reserves memory for the lane of a build that is being accepted. False if the lane is new and its tenant has no
   * memory left.
   */
  reserveMemory(lane: BudgetedLane, requires: string): boolean {
    if (!this.memory.hasRoomFor(lane)) return false;
    // Reading the lane gives the memory back if the build is not stored after all.
    if (this.memory.add(lane, requires)) this.invalidate(lane.key);
    return true;
  }

  invalidateJob(jobId: number): void {
    this.staleJobs.add(jobId);
  }

  /** For when any number of events may have been missed. */
  invalidateAll(): void {
    this.allStale = true;
    this.inSyncAt = null;
  }

  /** Returns whether the new build may be its lane's head. A build behind the head is read when the head leaves. */
  noteNewBuild(key: string, buildId: number): boolean {
    const lane = this.lanes.get(key);
    // A read that is under way may find the lane empty, and be too early for the build.
    const isBehind = lane && !this.refreshing && buildId > lane.head.id;
    if (isBehind) this.setHeads(lane, lane.hotHead, Math.min(lane.spilledHead, buildId));
    else this.invalidate(key);
    return !isBehind;
  }

  /** Notes that the hot window has been emptied. */
  markAllSpilled(): void {
    for (const lane of this.lanes.values()) if (lane.hotHead < Infinity) this.setHeads(lane, Infinity, lane.head.id);
  }

  async refresh(listener: LaneListener): Promise<void> {
    this.refreshing = true;
    try {
      if (this.allStale || this.isDueForComparison()) await this.compareHeads(listener);
      if (performance.now() - this.checkedAt > CHECK_PAGE_MS) await this.checkNextPage();
      if (this.staleJobs.size > 0)
        for (const { key, job } of this.lanes.values()) if (this.staleJobs.has(job.id)) this.invalidate(key);
      this.staleJobs.clear();
      const keys = [...this.staleKeys];
      this.staleKeys = new Set();
      for (let from = 0; from < keys.length; from += 4 * PAGE)
        await this.read(keys.slice(from, from + 4 * PAGE), listener);
      if (!this.allStale) this.inSyncAt ??= performance.now();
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

  /**
   * Reads only the index. A job that was renamed or disabled meanwhile is noticed when a placement of its build is
   * committed.
   */
  private async compareHeads(listener: LaneListener): Promise<void> {
    this.allStale = false;
    this.comparedAt = performance.now();
    const found = await this.laneReader.heads();
    for (const key of this.lanes.keys()) if (!found.has(key)) this.drop(key, listener);
    for (const [key, { hotHead, spilledHead }] of found) {
      const lane = this.lanes.get(key);
      if (lane?.head.id !== Math.min(hotHead, spilledHead) || lane.job.disabled) this.invalidate(key);
      else if (lane.hotHead !== hotHead || lane.spilledHead !== spilledHead) this.setHeads(lane, hotHead, spilledHead);
    }
  }

  private async checkNextPage(): Promise<void> {
    this.checkedAt = performance.now();
    const after = this.checkedUpTo;
    const keys = await this.laneReader.keysAfter(after, PAGE);
    const last = keys.length === PAGE ? keys.at(-1) : undefined;
    this.checkedUpTo = last ?? '';
    for (const key of keys) this.invalidate(key);
    for (const key of this.lanes.keys()) if (key > after && key <= (last ?? key)) this.invalidate(key);
    // An instance that dies just after a commit has sent no event for its builds. They should not wait until their page
    // is checked.
    if (after || last)
      for (const key of await this.laneReader.keysOfNewest(2 * PAGE)) if (!this.get(key)) this.invalidate(key);
  }

  private async read(keys: string[], listener: LaneListener): Promise<void> {
    const gone = new Set(keys);
    const onUnreadable = (headId: number, error: unknown) => listener.laneUnreadable(headId, error);
    for (const lane of await this.laneReader.read(keys, this.lanes, onUnreadable)) {
      gone.delete(lane.key);
      this.put(lane, listener);
    }
    for (const key of gone) this.drop(key, listener);
  }

  private put(lane: StoredLane, listener: LaneListener): void {
    const known = this.lanes.get(lane.key);
    const kept = known && isSame(known, lane) ? known : lane;
    this.setHeads(kept, lane.hotHead, lane.spilledHead);
    if (kept === known) return;
    this.lanes.set(lane.key, lane);
    this.memory.add(lane, lane.needs);
    listener.laneChanged(lane);
  }

  /** Placement doesn't depend on which builds are hot, so the lane is changed in place and no listener is told. */
  private setHeads(lane: StoredLane, hotHead: number, spilledHead: number): void {
    Object.assign(lane, { hotHead, spilledHead });
    if (spilledHead < Infinity) this.spilled.add(lane.key);
    else this.spilled.delete(lane.key);
  }

  private drop(key: string, listener: LaneListener): void {
    this.spilled.delete(key);
    this.memory.remove(key);
    if (this.lanes.delete(key)) listener.laneEmptied(key);
  }
}
