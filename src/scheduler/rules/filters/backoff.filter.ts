import { activeBackoff } from '../../../fleet/controllers/backoffs.service';
import { ALL_JOBS } from '../../../fleet/controllers/controller.entity';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import type { Filter, PlacementRequest, PlacementTarget } from '../../snapshot/placement-target';

const holdOf = ({ controller }: PlacementTarget, { version }: PlacementRequest, { now }: FleetSnapshot) =>
  controller.backoffs.length > 0
    ? (activeBackoff(controller, ALL_JOBS, new Date(now)) ?? activeBackoff(controller, version.id, new Date(now)))
    : undefined;

export const backoffFilter: Filter = {
  reason: 'kept_out',
  objection(target, request, snapshot) {
    const hold = holdOf(target, request, snapshot);
    return hold ? `is left alone until ${hold.until.toISOString()}, as ${hold.reason}` : null;
  },
  endsAt: (target, request, snapshot) => holdOf(target, request, snapshot)?.until.getTime() ?? Infinity,
  blocksWholeTenant: ({ controller }, { now }) => Boolean(activeBackoff(controller, ALL_JOBS, new Date(now))),
};
