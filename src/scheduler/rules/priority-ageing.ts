// A waiting build gains one step of priority for every `ageing` seconds that it has waited.
import type { SlotReservation } from '../../fleet/controllers/controller.entity';
import type { Lane } from '../../queue/lane';

/** Whether the lane's priority is higher than the other build's, even after that build's ageing. */
export const outranks = (
  { priority }: Lane,
  other: Pick<SlotReservation, 'priority' | 'since' | 'ageing'>,
  now: number,
): boolean => priority > other.priority && !hasAged(other.since, other.ageing, priority - other.priority, now);

/** Whether a build that was accepted at `since` has gained `steps` of priority. */
export const hasAged = (since: number, ageing: number, steps: number, now: number): boolean =>
  now - since >= steps * ageing * 1000;
