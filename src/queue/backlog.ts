import { Database } from '../platform/database';
import { groupBy } from '../platform/group-by';
import { Term } from '../platform/term';
import { HotWindow } from './hot-window';
import type { Lane, Waiter } from './lane';
import { Lanes, type StoredLane } from './lanes';

const SURVEY_ALL_MS = 2000;
const FILL_MS = 100;
const QUEUED = "status = 'queued'";

/**
 * The leader's view of what waits: every lane's head, and the hot window. It serves one caller at a time, and is made
 * anew from the database with each generation.
 */
export class Backlog {
  /** The lanes by their kind of requirement. */
  readonly kinds = new Map<string, Map<string, Lane>>();
  private readonly lanes = new Map<string, StoredLane>();
  private changed = new Set<string>();
  private left: { lane: string; buildId: number }[] = [];
  private surveyedAt = -Infinity;
  private filledAt = -Infinity;

  constructor(
    private readonly term: Term,
    private readonly window: HotWindow,
    private readonly database: Database,
    private readonly stored: Lanes,
    private readonly threshold: number,
  ) {}

  /** Without a lane: anything may have changed. */
  touch(lane?: string): void {
    if (lane) this.changed.add(lane);
    else this.surveyedAt = -Infinity;
  }

  /** The build no longer waits in the lane. */
  forget(lane: string, buildId: number): void {
    this.left.push({ lane, buildId });
    this.touch(lane);
  }

  close(): void {
    this.window.close();
  }

  /** Reads the heads of the lanes that changed, and every few seconds of all, in case a nudge was missed. */
  async survey(): Promise<void> {
    const all = performance.now() - this.surveyedAt > SURVEY_ALL_MS;
    if (all) this.surveyedAt = performance.now();
    const keys = all ? [...this.lanes.keys()] : [...this.changed];
    this.changed = new Set();
    await Promise.all(this.left.splice(0).map(({ lane, buildId }) => this.window.remove(lane, buildId)));
    if (!all && keys.length === 0) return;
    const gone = new Set(keys);
    for (const lane of await this.stored.read(all ? undefined : keys, this.lanes)) {
      gone.delete(lane.key);
      this.lanes.set(lane.key, lane);
      this.kinds.set(lane.kind, (this.kinds.get(lane.kind) ?? new Map<string, Lane>()).set(lane.key, lane));
    }
    for (const key of gone) await this.drop(key);
  }

  /** The lane's oldest builds, whether they are hot or spilled. */
  async oldest({ key, head }: Lane, count: number): Promise<Waiter[]> {
    const { hotHead = Infinity, spilledHead = Infinity } = this.lanes.get(key) ?? {};
    let ids = await this.window.peek(key, count);
    if ((ids[0] ?? Infinity) !== hotHead) ids = (await this.relist(key)).slice(0, count);
    const hot = ids.length === 1 && ids[0] === head.id ? [head] : await this.stored.stillIn(key, ids);
    if (hot.length < ids.length) return this.stored.waiters(key, [true, false], count);
    if (spilledHead >= (hot[count - 1]?.id ?? Infinity)) return hot;
    const spilled = await this.stored.waiters(key, [false], count);
    return [...hot, ...spilled].sort((a, b) => a.id - b.id).slice(0, count);
  }

  /** Moves the oldest spilled builds up, as far as the threshold allows. */
  async fill(): Promise<void> {
    if (performance.now() - this.filledAt < FILL_MS) return;
    if (![...this.lanes.values()].some(({ spilledHead }) => spilledHead < Infinity)) return;
    this.filledAt = performance.now();
    const [held] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count FROM builds FORCE INDEX (spill) WHERE ${QUEUED} AND hot = TRUE`,
    );
    const room = this.threshold - Number(held?.count);
    if (room <= 0) return;
    const rising = await this.database.rows<{ id: number; lane: string }>(
      `SELECT id, lane FROM builds FORCE INDEX (spill) WHERE ${QUEUED} AND hot = FALSE ORDER BY id LIMIT ?`,
      [Math.min(room, 1000)],
    );
    if (rising.length === 0) return;
    await this.term.transaction((tx) =>
      tx.execute(`UPDATE builds FORCE INDEX (PRIMARY) SET hot = TRUE WHERE id IN (?) AND ${QUEUED}`, [
        rising.map(({ id }) => id),
      ]),
    );
    for (const [lane, rows] of groupBy(rising, (row) => row.lane)) {
      const ids = rows.map(({ id }) => id);
      await (this.window.follows(lane, Math.min(...ids)) ? this.window.append(lane, ids) : this.relist(lane));
      this.touch(lane);
    }
  }

  /** For a rerun, which belongs at the front, and for a window that disagrees with the database. */
  private async relist(lane: string): Promise<number[]> {
    const ids = (await this.stored.waiters(lane, [true], this.threshold)).map(({ id }) => id);
    await this.window.drop(lane);
    if (ids.length > 0) await this.window.append(lane, ids);
    return ids;
  }

  private async drop(key: string): Promise<void> {
    const lane = this.lanes.get(key);
    if (!lane) return;
    this.lanes.delete(key);
    const kin = this.kinds.get(lane.kind);
    if (kin?.delete(key) && kin.size === 0) this.kinds.delete(lane.kind);
    await this.window.drop(key);
  }
}
