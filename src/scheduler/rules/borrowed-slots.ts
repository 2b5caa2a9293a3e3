// A build that waits for a child inside `node` keeps its executor. If all of a controller's do, none might ever end. So a
// child for which its parent waits may start there all the same, and the hook adds an executor for it.
import type { Lane } from '../../queue/lane';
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

export const mayBorrowSlots = (target: PlacementTarget, { start }: Lane): boolean =>
  start.awaited === true && isStalled(target);
