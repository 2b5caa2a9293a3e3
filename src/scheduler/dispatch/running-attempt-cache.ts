import type { PastSlotUsage, RunningAttempt } from '../snapshot/placement-target';
import type { SlotUsageReader } from '../snapshot/slot-usage-reader';

/** All are read this often, for an end that the leader did not hear of. Until then that slot merely counts as taken. */
const READ_ALL_MS = 1000;

/** What holds the fleet's slots, for one generation. Only its leader opens attempts, so a round reads just the changes. */
export class RunningAttemptCache {
  private readonly byBuild = new Map<number, RunningAttempt>();
  private touched = new Set<number>();
  private readAllAt = -Infinity;
  private ended?: PastSlotUsage[];

  constructor(private readonly slotUsageReader: SlotUsageReader) {}

  /** The build was placed, or its attempt closed. */
  invalidate(buildId: number): void {
    // With nothing waiting nobody asks, and the next question reads all anyway.
    if (performance.now() - this.readAllAt <= READ_ALL_MS) this.touched.add(buildId);
  }

  /** In the order in which they were placed. */
  async current(): Promise<RunningAttempt[]> {
    const { touched, byBuild } = this;
    this.touched = new Set();
    const all = performance.now() - this.readAllAt > READ_ALL_MS;
    if (all) this.readAllAt = performance.now();
    const starting = [...byBuild.values()].filter((it) => it.starting).map(({ buildId }) => buildId);
    const stale = all ? [...byBuild.keys()] : [...new Set([...touched, ...starting])];
    const found = all || stale.length > 0 ? await this.slotUsageReader.running(all ? undefined : stale) : [];
    const placedAt = new Map(found.map((it) => [it.buildId, it.placedAt]));
    const over = stale.filter(
      (id) => !placedAt.has(id) || (byBuild.has(id) && placedAt.get(id) !== byBuild.get(id)?.placedAt),
    );
    for (const buildId of over) byBuild.delete(buildId);
    if (all || over.length > 0) this.ended = undefined;
    for (const attempt of found) byBuild.set(attempt.buildId, attempt);
    return [...byBuild.values()];
  }

  /** Newest first, and as new as the last answer of `current`. */
  async past(): Promise<PastSlotUsage[]> {
    return (this.ended ??= await this.slotUsageReader.past());
  }
}
