import { expectedRoom } from './durations';
import { copyInUse } from './filters/copy-in-use';
import { freeSlots } from './filters/free-slots';
import { startRate } from './filters/start-rate';
import { type Demand, freeSlotsOf, type Seat, slotsOf } from './placement';
import { FILTERS, gateObjection, objector } from './policy';
import type { Scene } from './scene';

const BUT_FOR_WHAT_RUNS = FILTERS.filter((filter) => ![copyInUse, freeSlots, startRate].includes(filter));

export const seatHeldFor = (buildId: number, { seats }: Scene): Seat | undefined =>
  seats.find(({ reservation }) => reservation?.buildId === buildId);

/** Whether the build would start there once enough has ended. */
export const canGatherOn = (seat: Seat, demand: Demand, scene: Scene): boolean =>
  !gateObjection(demand, scene) && !objector(seat, demand, scene, BUT_FOR_WHAT_RUNS);

/**
 * For a build whose turn has come, and that finds free slots but too few: holds for it the controller that should have
 * enough first. It changes controllers only to halve its wait. Returns whether it let one go.
 */
export function gather(seats: Seat[], demand: Demand, scene: Scene): boolean {
  const { head, job, tenant, priority, policy } = demand;
  const slots = slotsOf(demand);
  const held = seatHeldFor(head.id, scene);
  const options = seats.filter((seat) => (seat === held || !seat.reservation) && canGatherOn(seat, demand, scene));
  if (!options.some((seat) => freeSlotsOf(seat) > 0 && freeSlotsOf(seat) < slots)) return false;
  const waitOn = (seat: Seat) => expectedRoom(seat, slots, scene.now).at - scene.now;
  const [soonest] = options
    .map((seat) => ({ seat, wait: waitOn(seat) }))
    .filter(({ wait }) => wait < Infinity)
    .sort((a, b) => a.wait - b.wait || freeSlotsOf(b.seat) - freeSlotsOf(a.seat));
  if (!soonest || (held && soonest.wait * 2 >= waitOn(held))) return false;
  if (held) held.reservation = null;
  soonest.seat.reservation = {
    buildId: head.id,
    jobId: job.id,
    tenant,
    slots,
    priority,
    since: head.since,
    ageing: policy.ageing,
  };
  return held !== undefined;
}
