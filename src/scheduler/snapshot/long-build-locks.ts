import type { PlacementRequest } from './placement-request';
import type { PlacementTarget } from './placement-target';
import type { RunningAttempt } from './slot-usage';

export const isLongDuration = ({ longAfter }: PlacementRequest['policy'], meanMs: number | null): meanMs is number =>
  longAfter !== 'never' && meanMs !== null && meanMs >= longAfter * 1000;

export const isLongBuild = ({ policy, stats }: PlacementRequest): boolean => isLongDuration(policy, stats.meanMs);

/**
 * The controllers that long builds have to themselves. A lock is a flag on an open attempt, so it outlives a leader and
 * ends with the attempt. When the fleet shrinks, only the oldest locks that fit within `lockShare` still count.
 */
export class LongBuildLocks {
  private readonly holders = new Map<PlacementTarget, RunningAttempt>();
  /** The slots that further locks may hold. */
  private lockableSlots: number;

  constructor(targets: PlacementTarget[], share: number) {
    const inService = targets.filter(({ controller }) => controller.state === 'up' && !controller.drained);
    // A share such as 0.29 of 100 slots comes out a hair under 29.
    this.lockableSlots = Math.floor(
      share * inService.reduce((sum, { controller }) => sum + controller.executors, 0) + 1e-9,
    );
    const claims = inService.flatMap((target) => {
      const holder = target.running.find(({ locks }) => locks);
      return holder ? { target, holder } : [];
    });
    for (const { target, holder } of claims.sort((a, b) => a.holder.placedAt - b.holder.placedAt)) {
      if (!this.allows(target)) continue;
      this.lockableSlots -= target.controller.executors;
      this.holders.set(target, holder);
    }
  }

  holderOf(target: PlacementTarget): RunningAttempt | undefined {
    return this.holders.get(target);
  }

  allows({ controller }: PlacementTarget): boolean {
    return controller.executors <= this.lockableSlots;
  }
}
