// A build that takes several slots would starve among builds that take one, so slots are reserved for it as they come
// free.
import { freeSlotsFilter } from '../rules/filters/free-slots.filter';
import { jobCopyInUseFilter } from '../rules/filters/job-copy-in-use.filter';
import { startRateFilter } from '../rules/filters/start-rate.filter';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import { expectedFreeSlots } from '../snapshot/expected-times';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { type PlacementRequest, slotsOf } from '../snapshot/placement-request';
import { freeSlotsOf, type PlacementTarget } from '../snapshot/placement-target';

/** All filters except those whose objection ends as running builds move on. */
const RESERVATION_FILTERS = FILTERS.filter(
  (filter) => ![jobCopyInUseFilter, freeSlotsFilter, startRateFilter].includes(filter),
);

export const targetReservedFor = (buildId: number, { targets }: FleetSnapshot): PlacementTarget | undefined =>
  targets.find(({ reservation }) => reservation?.buildId === buildId);

/** Whether the build would start on the controller once enough builds have ended there. */
export const canReserveOn = (target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): boolean =>
  !gateObjection(request, snapshot) && !objectingFilter(target, request, snapshot, RESERVATION_FILTERS);

/**
 * For a build whose turn has come, and that finds free slots but too few: reserves the controller that should have
 * enough slots first. A reservation moves to another controller only if that halves the wait. Returns whether an
 * earlier reservation was released.
 */
export function reserveSlots(targets: PlacementTarget[], request: PlacementRequest, snapshot: FleetSnapshot): boolean {
  const { head, job, tenant, priority, policy } = request;
  const slots = slotsOf(request);
  const current = targetReservedFor(head.id, snapshot);
  const options = targets.filter(
    (target) => (target === current || !target.reservation) && canReserveOn(target, request, snapshot),
  );
  if (!options.some((target) => freeSlotsOf(target) > 0 && freeSlotsOf(target) < slots)) return false;
  const waitOn = (target: PlacementTarget) => expectedFreeSlots(target, slots, snapshot.now).at - snapshot.now;
  const [soonest] = options
    .map((target) => ({ target, wait: waitOn(target) }))
    .filter(({ wait }) => wait < Infinity)
    .sort((a, b) => a.wait - b.wait || freeSlotsOf(b.target) - freeSlotsOf(a.target));
  if (!soonest || (current && soonest.wait * 2 >= waitOn(current))) return false;
  if (current) current.reservation = null;
  soonest.target.reservation = {
    buildId: head.id,
    jobId: job.id,
    tenant,
    slots,
    priority,
    since: head.since,
    ageing: policy.ageing,
  };
  return current !== undefined;
}
