import type { PlacementRequest, RunningAttempt, PlacementTarget } from './placement-target';

export const isLongDuration = ({ longAfter }: PlacementRequest['policy'], meanMs: number | null): meanMs is number =>
  longAfter !== 'never' && meanMs !== null && meanMs >= longAfter * 1000;

export const isLongBuild = ({ policy, stats: record }: PlacementRequest): boolean =>
  isLongDuration(policy, record.meanMs);

/**
 * The controllers that long builds have to themselves. A lock is a mark on an open attempt, so it outlives a leader and
 * ends with the attempt. When the fleet shrinks, the oldest locks that fit its share go on holding.
 */
export class LongBuildLocks {
  private readonly holders = new Map<PlacementTarget, RunningAttempt>();
  /** The slots that further locks may hold. */
  private room: number;

  constructor(seats: PlacementTarget[], share: number) {
    const inService = seats.filter(({ controller }) => controller.state === 'up' && !controller.drained);
    // A share such as 0.29 of 100 slots comes out a hair under 29.
    this.room = Math.floor(share * inService.reduce((sum, { controller }) => sum + controller.executors, 0) + 1e-9);
    const claims = inService.flatMap((seat) => {
      const holder = seat.running.find(({ locks }) => locks);
      return holder ? { seat, holder } : [];
    });
    for (const { seat, holder } of claims.sort((a, b) => a.holder.placedAt - b.holder.placedAt)) {
      if (!this.allows(seat)) continue;
      this.room -= seat.controller.executors;
      this.holders.set(seat, holder);
    }
  }

  holderOf(seat: PlacementTarget): RunningAttempt | undefined {
    return this.holders.get(seat);
  }

  allows({ controller }: PlacementTarget): boolean {
    return controller.executors <= this.room;
  }
}
