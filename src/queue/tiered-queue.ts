import type { BuildsRepository } from '../builds/lifecycle/builds.repository';
import type { Term } from '../platform/leadership/term';
import { groupBy } from '../platform/util/group-by';
import type { BacklogQueries } from './backlog.queries';
import type { HotWindow } from './hot-window';
import type { Lane, QueuedBuild } from './lane';
import type { LaneHeadCache, LaneListener } from './lane-head-cache';
import { HOT_OR_SPILLED, type LaneReader, ONLY_HOT, ONLY_SPILLED } from './lane-reader';

export const PROMOTE_INTERVAL_MS = 250;
/** Dispatch waits while builds are promoted, and each of their lanes costs a call to Redis. */
const MOST_PROMOTED = { builds: 1000, lanes: 50 };

/**
 * The leader's queue of waiting builds, in two tiers. Up to the threshold, the oldest builds are hot: they are in
 * BullMQ as well as in MySQL. The rest are spilled: they are in MySQL alone. It lasts for one Redis generation, and
 * serves one caller at a time.
 */
export class TieredQueue {
  /** What the next refresh removes from the hot window. The id 0 stands for a whole lane. */
  private departed: { lane: string; buildId: number }[] = [];
  private promotedAt = -Infinity;

  constructor(
    private readonly term: Term,
    private readonly headCache: LaneHeadCache,
    private readonly window: HotWindow,
    private readonly builds: BuildsRepository,
    private readonly backlog: BacklogQueries,
    private readonly laneReader: LaneReader,
    private readonly threshold: number,
  ) {}

  /** Notes that the build no longer waits in the lane. */
  buildLeft(lane: string, buildId: number): void {
    this.departed.push({ lane, buildId });
    this.headCache.invalidate(lane);
  }

  /** Notes that the lane has no builds any more. */
  laneEmptied(lane: string): void {
    this.departed.push({ lane, buildId: 0 });
  }

  close(): void {
    this.window.close();
  }

  /** Brings the lanes' heads up to date, and removes the departed builds from the hot window. */
  async refresh(listener: LaneListener): Promise<void> {
    const departed = this.departed.splice(0);
    await this.headCache.refresh(listener);
    await Promise.all(
      departed.map(({ lane, buildId }) =>
        this.isHot(lane) ? this.window.remove(lane, buildId) : this.window.drop(lane),
      ),
    );
  }

  /** The lane's oldest builds, whether they are hot or spilled. */
  async oldestBuilds({ key, head }: Lane, count: number): Promise<QueuedBuild[]> {
    const { hotHead = Infinity, spilledHead = Infinity } = this.headCache.get(key) ?? {};
    let ids = await this.window.peek(key, count);
    if ((ids[0] ?? Infinity) !== hotHead) ids = (await this.reloadHotLane(key)).slice(0, count);
    const hot = ids.length === 1 && ids[0] === head.id ? [head] : await this.laneReader.stillQueued(key, ids);
    if (hot.length < ids.length) return this.laneReader.oldestBuilds(key, HOT_OR_SPILLED, count);
    if (spilledHead >= (hot[count - 1]?.id ?? Infinity)) return hot;
    const spilled = await this.laneReader.oldestBuilds(key, ONLY_SPILLED, count);
    return [...hot, ...spilled].sort((a, b) => a.id - b.id).slice(0, count);
  }

  /** Moves the oldest spilled builds into the hot window, as far as the threshold allows. Returns whether any moved. */
  async promoteSpilled(): Promise<boolean> {
    if (performance.now() - this.promotedAt < PROMOTE_INTERVAL_MS || !this.headCache.hasSpilled) return false;
    this.promotedAt = performance.now();
    const promoted = await this.nextToPromote();
    if (promoted.length === 0) return false;
    await this.term.transaction((tx) =>
      this.builds.markHotIfQueued(
        tx,
        promoted.map(({ id }) => id),
      ),
    );
    await Promise.all(
      [...groupBy(promoted, (row) => row.lane)].map(([lane, rows]) => {
        const ids = rows.map(({ id }) => id);
        this.headCache.invalidate(lane);
        return this.window.canAppend(lane, Math.min(...ids)) ? this.window.append(lane, ids) : this.reloadHotLane(lane);
      }),
    );
    return true;
  }

  private async nextToPromote(): Promise<{ id: number; lane: string }[]> {
    const room = this.threshold - (await this.backlog.countHot());
    if (room <= 0) return [];
    const oldest = await this.backlog.oldestSpilled(Math.min(room, MOST_PROMOTED.builds));
    const lanes = new Set<string>();
    const over = oldest.findIndex(({ lane }) => lanes.add(lane).size > MOST_PROMOTED.lanes);
    return over < 0 ? oldest : oldest.slice(0, over);
  }

  private isHot(lane: string): boolean {
    return (this.headCache.get(lane)?.hotHead ?? Infinity) < Infinity;
  }

  /**
   * Fills the lane's BullMQ queue again from the database. A rerun needs that, as it belongs at the front, and so does
   * a queue that disagrees with the database.
   */
  private async reloadHotLane(lane: string): Promise<number[]> {
    const ids = (await this.laneReader.oldestBuilds(lane, ONLY_HOT, this.threshold)).map(({ id }) => id);
    await this.window.drop(lane);
    if (ids.length > 0) await this.window.append(lane, ids);
    return ids;
  }
}
