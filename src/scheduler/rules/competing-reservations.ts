import type { SlotReservation } from '../../fleet/controllers/controller.entity';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { outranks } from './priority-ageing';

/** The reservations of slots for other builds. Those builds count as running, unless the lane outranks them. */
export const competingReservations = (lane: Lane, { targets, now }: FleetSnapshot): SlotReservation[] =>
  targets.flatMap(({ reservation: it }) => (it && it.buildId !== lane.head.id && !outranks(lane, it, now) ? it : []));
