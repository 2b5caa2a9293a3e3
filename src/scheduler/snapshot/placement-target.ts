import type { Controller, SlotReservation } from '../../fleet/controllers/controller.entity';
import type { PastSlotUsage, RunningAttempt } from './slot-usage';

/** A controller as placement sees it: with what runs on it, and what has run there lately. */
export interface PlacementTarget {
  controller: Controller;
  /** In the order in which they were placed. */
  running: RunningAttempt[];
  /** The last few attempts that ended there, newest first. */
  past: PastSlotUsage[];
  /** Slots that are kept free for a build that needs several. A round may change this before it is stored. */
  reservation: SlotReservation | null;
}

export const freeSlotsOf = ({ controller, running }: PlacementTarget): number =>
  running.reduce((free, { slots }) => free - slots, controller.executors - controller.otherLoad);
