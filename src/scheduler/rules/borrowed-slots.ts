// A build that waits for a child inside `node` keeps its executor. If all of a controller's do, none might ever end. So a
// child for which its parent waits may start there all the same, and the hook adds an executor for it.
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementTarget } from '../snapshot/placement-target';

/** Whether builds hold executors on the controller, and every one of them only waits. */
export function isStalled({ controller, running }: PlacementTarget): boolean {
  if (
    !running.some(({ idleExecutors }) => idleExecutors) ||
    running.some(({ idleExecutors }) => idleExecutors === null)
  )
    return false;
  // Executors that a build holds beyond its slots count as other load.
  const beyondSlots = running.reduce(
    (sum, { idleExecutors, slots }) => sum + Math.max(0, (idleExecutors ?? 0) - slots),
    0,
  );
  return controller.otherLoad <= beyondSlots;
}

/** Whether a build waits for the lane's head: as its child, or as one that is ahead of a child in its concurrency group. */
export function isAwaited({ start, group, head, tenant }: Lane, { laneIndex }: FleetSnapshot): boolean {
  if (start.awaited) return true;
  if (!group || laneIndex.awaited.of(tenant).size === 0) return false;
  return [...laneIndex.byGroup.of(group.key)].some((other) => other.start.awaited && head.id < other.head.id);
}

export const mayBorrowSlots = (target: PlacementTarget, lane: Lane, snapshot: FleetSnapshot): boolean =>
  isStalled(target) && isAwaited(lane, snapshot);
