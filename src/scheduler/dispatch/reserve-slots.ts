import { expectedFreeSlots } from '../snapshot/expected-times';
import { jobCopyInUseFilter } from '../rules/filters/job-copy-in-use.filter';
import { freeSlotsFilter } from '../rules/filters/free-slots.filter';
import { startRateFilter } from '../rules/filters/start-rate.filter';
import { type PlacementRequest, freeSlotsOf, type PlacementTarget, slotsOf } from '../snapshot/placement-target';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';

const BUT_FOR_WHAT_RUNS = FILTERS.filter(
  (filter) => ![jobCopyInUseFilter, freeSlotsFilter, startRateFilter].includes(filter),
);

export const targetReservedFor = (buildId: number, { targets: seats }: FleetSnapshot): PlacementTarget | undefined =>
  seats.find(({ reservation }) => reservation?.buildId === buildId);

/** Whether the build would start there once enough has ended. */
export const canReserveOn = (seat: PlacementTarget, demand: PlacementRequest, scene: FleetSnapshot): boolean =>
  !gateObjection(demand, scene) && !objectingFilter(seat, demand, scene, BUT_FOR_WHAT_RUNS);

/**
 * For a build whose turn has come, and that finds free slots but too few: holds for it the controller that should have
 * enough first. It changes controllers only to halve its wait. Returns whether it let one go.
 */
export function reserveSlots(seats: PlacementTarget[], demand: PlacementRequest, scene: FleetSnapshot): boolean {
  const { head, job, tenant, priority, policy } = demand;
  const slots = slotsOf(demand);
  const held = targetReservedFor(head.id, scene);
  const options = seats.filter((seat) => (seat === held || !seat.reservation) && canReserveOn(seat, demand, scene));
  if (!options.some((seat) => freeSlotsOf(seat) > 0 && freeSlotsOf(seat) < slots)) return false;
  const waitOn = (seat: PlacementTarget) => expectedFreeSlots(seat, slots, scene.now).at - scene.now;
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
