import type { SlotReservation } from '../../fleet/controllers/controller.entity';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { outranks } from '../snapshot/placement-target';

/** The other builds that slots are being gathered for, which count as running unless this one outranks them. */
export const competingReservations = (lane: Lane, { targets, now }: FleetSnapshot): SlotReservation[] =>
  targets.flatMap(({ reservation: it }) => (it && it.buildId !== lane.head.id && !outranks(lane, it, now) ? it : []));
