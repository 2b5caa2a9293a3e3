import type { SlotReservation } from '../../fleet/controller.entity';
import type { Lane } from '../../queue/lane';
import { outranks } from '../placement';
import type { FleetSnapshot } from '../scene';

/** The other builds that slots are being gathered for, which count as running unless this one outranks them. */
export const competingReservations = (lane: Lane, { targets: seats, now }: FleetSnapshot): SlotReservation[] =>
  seats.flatMap(({ reservation: it }) => (it && it.buildId !== lane.head.id && !outranks(lane, it, now) ? it : []));
