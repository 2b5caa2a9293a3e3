import type { PlacementRequest, PlacementTarget, RunningAttempt } from './placement-target';

export const isLongDuration = ({ longAfter }: PlacementRequest['policy'], meanMs: number | null): meanMs is number =>
  longAfter !== 'never' && meanMs !== null && meanMs >= longAfter * 1000;

export const isLongBuild = ({ policy, stats }: PlacementRequest): boolean => isLongDuration(policy, stats.meanMs);

/**
 * The controllers that long builds have to themselves. A lock is a mark on an open attempt, so it outlives a leader and
 * ends with the attempt. When the fleet shrinks, the oldest locks that fit its share go on holding.
 */
export class LongBuildLocks {
  private readonly holders = new Map<PlacementTarget, RunningAttempt>();
  /** The slots that further locks may hold. */
  private room: number;

  constructor(targets: PlacementTarget[], share: number) {
    const inService = targets.filter(({ controller }) => controller.state === 'up' && !controller.drained);
    // A share such as 0.29 of 100 slots comes out a hair under 29.
    this.room = Math.floor(share * inService.reduce((sum, { controller }) => sum + controller.executors, 0) + 1e-9);
    const claims = inService.flatMap((target) => {
      const holder = target.running.find(({ locks }) => locks);
      return holder ? { target, holder } : [];
    });
    for (const { target, holder } of claims.sort((a, b) => a.holder.placedAt - b.holder.placedAt)) {
      if (!this.allows(target)) continue;
      this.room -= target.controller.executors;
      this.holders.set(target, holder);
    }
  }

  holderOf(target: PlacementTarget): RunningAttempt | undefined {
    return this.holders.get(target);
  }

  allows({ controller }: PlacementTarget): boolean {
    return controller.executors <= this.room;
  }
}
