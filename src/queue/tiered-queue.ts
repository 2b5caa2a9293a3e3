import type { Database } from '../platform/database/database';
import type { Term } from '../platform/leadership/term';
import { groupBy } from '../platform/util/group-by';
import type { HotWindow } from './hot-window';
import type { Lane, QueuedBuild } from './lane';
import type { LaneHeadCache } from './lane-head-cache';
import type { LaneReader } from './lane-reader';

export const PROMOTE_INTERVAL_MS = 250;
/** Dispatch waits for a filling, and each lane in it costs a call to Redis. */
const MOST_RISING = { builds: 1000, lanes: 50 };
const QUEUED = "status = 'queued'";

/** The leader's way to the waiting builds, hot or spilled. It serves one caller at a time, for one generation. */
export class TieredQueue {
  private left: { lane: string; buildId: number }[] = [];
  private filledAt = -Infinity;

  constructor(
    private readonly term: Term,
    private readonly book: LaneHeadCache,
    private readonly window: HotWindow,
    private readonly database: Database,
    private readonly stored: LaneReader,
    private readonly threshold: number,
  ) {}

  /** The build no longer waits in the lane. */
  buildLeft(lane: string, buildId: number): void {
    this.left.push({ lane, buildId });
    this.book.invalidate(lane);
  }

  /** The lane has no builds any more. */
  laneEmptied(lane: string): void {
    this.left.push({ lane, buildId: 0 });
  }

  close(): void {
    this.window.close();
  }

  /** Brings the heads up to date, and takes what has left out of the window. */
  async refresh(): Promise<void> {
    const left = this.left.splice(0);
    await this.book.refresh();
    await Promise.all(
      left.map(({ lane, buildId }) => (this.isHot(lane) ? this.window.remove(lane, buildId) : this.window.drop(lane))),
    );
  }

  /** The lane's oldest builds, whether they are hot or spilled. */
  async oldestBuilds({ key, head }: Lane, count: number): Promise<QueuedBuild[]> {
    const { hotHead = Infinity, spilledHead = Infinity } = this.book.get(key) ?? {};
    let ids = await this.window.peek(key, count);
    if ((ids[0] ?? Infinity) !== hotHead) ids = (await this.relist(key)).slice(0, count);
    const hot = ids.length === 1 && ids[0] === head.id ? [head] : await this.stored.stillQueued(key, ids);
    if (hot.length < ids.length) return this.stored.oldestBuilds(key, [true, false], count);
    if (spilledHead >= (hot[count - 1]?.id ?? Infinity)) return hot;
    const spilled = await this.stored.oldestBuilds(key, [false], count);
    return [...hot, ...spilled].sort((a, b) => a.id - b.id).slice(0, count);
  }

  /** Moves the oldest spilled builds up, as far as the threshold allows. Returns whether any did. */
  async promoteSpilled(): Promise<boolean> {
    if (performance.now() - this.filledAt < PROMOTE_INTERVAL_MS || !this.book.hasSpilled) return false;
    this.filledAt = performance.now();
    const rising = await this.rising();
    if (rising.length === 0) return false;
    await this.term.transaction((tx) =>
      tx.execute(`UPDATE builds FORCE INDEX (PRIMARY) SET hot = TRUE WHERE id IN (?) AND ${QUEUED}`, [
        rising.map(({ id }) => id),
      ]),
    );
    await Promise.all(
      [...groupBy(rising, (row) => row.lane)].map(([lane, rows]) => {
        const ids = rows.map(({ id }) => id);
        this.book.invalidate(lane);
        return this.window.follows(lane, Math.min(...ids)) ? this.window.append(lane, ids) : this.relist(lane);
      }),
    );
    return true;
  }

  private async rising(): Promise<{ id: number; lane: string }[]> {
    const [held] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count FROM builds FORCE INDEX (spill) WHERE ${QUEUED} AND hot = TRUE`,
    );
    const room = this.threshold - Number(held?.count);
    if (room <= 0) return [];
    const oldest = await this.database.rows<{ id: number; lane: string }>(
      `SELECT id, lane FROM builds FORCE INDEX (spill) WHERE ${QUEUED} AND hot = FALSE ORDER BY id LIMIT ?`,
      [Math.min(room, MOST_RISING.builds)],
    );
    const lanes = new Set<string>();
    const over = oldest.findIndex(({ lane }) => lanes.add(lane).size > MOST_RISING.lanes);
    return over < 0 ? oldest : oldest.slice(0, over);
  }

  private isHot(lane: string): boolean {
    return (this.book.get(lane)?.hotHead ?? Infinity) < Infinity;
  }

  /** For a rerun, which belongs at the front, and for a window that disagrees with the database. */
  private async relist(lane: string): Promise<number[]> {
    const ids = (await this.stored.oldestBuilds(lane, [true], this.threshold)).map(({ id }) => id);
    await this.window.drop(lane);
    if (ids.length > 0) await this.window.append(lane, ids);
    return ids;
  }
}
