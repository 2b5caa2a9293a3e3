import { freeSlotsFilter } from '../rules/filters/free-slots.filter';
import { jobCopyInUseFilter } from '../rules/filters/job-copy-in-use.filter';
import { startRateFilter } from '../rules/filters/start-rate.filter';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import { expectedFreeSlots } from '../snapshot/expected-times';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { freeSlotsOf, type PlacementRequest, type PlacementTarget, slotsOf } from '../snapshot/placement-target';

const BUT_FOR_WHAT_RUNS = FILTERS.filter(
  (filter) => ![jobCopyInUseFilter, freeSlotsFilter, startRateFilter].includes(filter),
);

export const targetReservedFor = (buildId: number, { targets }: FleetSnapshot): PlacementTarget | undefined =>
  targets.find(({ reservation }) => reservation?.buildId === buildId);

/** Whether the build would start there once enough has ended. */
export const canReserveOn = (target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): boolean =>
  !gateObjection(request, snapshot) && !objectingFilter(target, request, snapshot, BUT_FOR_WHAT_RUNS);

/**
 * For a build whose turn has come, and that finds free slots but too few: holds for it the controller that should have
 * enough first. It changes controllers only to halve its wait. Returns whether it let one go.
 */
export function reserveSlots(targets: PlacementTarget[], request: PlacementRequest, snapshot: FleetSnapshot): boolean {
  const { head, job, tenant, priority, policy } = request;
  const slots = slotsOf(request);
  const held = targetReservedFor(head.id, snapshot);
  const options = targets.filter(
    (target) => (target === held || !target.reservation) && canReserveOn(target, request, snapshot),
  );
  if (!options.some((target) => freeSlotsOf(target) > 0 && freeSlotsOf(target) < slots)) return false;
  const waitOn = (target: PlacementTarget) => expectedFreeSlots(target, slots, snapshot.now).at - snapshot.now;
  const [soonest] = options
    .map((target) => ({ target, wait: waitOn(target) }))
    .filter(({ wait }) => wait < Infinity)
    .sort((a, b) => a.wait - b.wait || freeSlotsOf(b.target) - freeSlotsOf(a.target));
  if (!soonest || (held && soonest.wait * 2 >= waitOn(held))) return false;
  if (held) held.reservation = null;
  soonest.target.reservation = {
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
