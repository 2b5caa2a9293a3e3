import type { PastSlotUsage, RunningAttempt } from '../snapshot/slot-usage';
import type { SlotUsageReader } from '../snapshot/slot-usage-reader';

/**
 * All attempts are read this often, in case the event of an end was missed. Until then that slot merely counts as
 * taken.
 */
const READ_ALL_MS = 1000;

/**
 * Keeps the open attempts in memory, for one Redis generation. Only the leader opens attempts, so a round reads just
 * the changes.
 */
export class RunningAttemptCache {
  private readonly byBuild = new Map<number, RunningAttempt>();
  private changed = new Set<number>();
  private readAllAt = -Infinity;
  private ended?: PastSlotUsage[];

  constructor(private readonly slotUsage: SlotUsageReader) {}

  /** Notes that the build was placed, or that its attempt was closed. */
  invalidate(buildId: number): void {
    // While no build waits, `current` is not called. Its next call reads all attempts anyway, so the set need not grow.
    if (performance.now() - this.readAllAt <= READ_ALL_MS) this.changed.add(buildId);
  }

  /** In the order in which they were placed. */
  async current(): Promise<RunningAttempt[]> {
    const { changed, byBuild } = this;
    this.changed = new Set();
    const all = performance.now() - this.readAllAt > READ_ALL_MS;
    if (all) this.readAllAt = performance.now();
    const starting = [...byBuild.values()].filter((it) => it.starting).map(({ buildId }) => buildId);
    const stale = all ? [...byBuild.keys()] : [...new Set([...changed, ...starting])];
    const found = all || stale.length > 0 ? await this.slotUsage.running(all ? undefined : stale) : [];
    const placedAt = new Map(found.map((it) => [it.buildId, it.placedAt]));
    const over = stale.filter(
      (id) => !placedAt.has(id) || (byBuild.has(id) && placedAt.get(id) !== byBuild.get(id)?.placedAt),
    );
    for (const buildId of over) byBuild.delete(buildId);
    if (all || over.length > 0) this.ended = undefined;
    for (const attempt of found) byBuild.set(attempt.buildId, attempt);
    return [...byBuild.values()];
  }

  /** The attempts that ended last, newest first, as of the last call of `current`. */
  async past(): Promise<PastSlotUsage[]> {
    return (this.ended ??= await this.slotUsage.past());
  }
}
