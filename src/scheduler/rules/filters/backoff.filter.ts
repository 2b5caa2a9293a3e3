import { ALL_JOBS } from '../../../fleet/controllers/controller.entity';
import { activeBackoff } from '../../../fleet/controllers/backoffs.service';
import type { PlacementRequest, Filter, PlacementTarget } from '../../snapshot/placement-target';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';

const holdOf = ({ controller }: PlacementTarget, { version }: PlacementRequest, { now }: FleetSnapshot) =>
  controller.backoffs.length > 0
    ? (activeBackoff(controller, ALL_JOBS, new Date(now)) ?? activeBackoff(controller, version.id, new Date(now)))
    : undefined;

export const backoffFilter: Filter = {
  reason: 'kept_out',
  objection(seat, demand, scene) {
    const hold = holdOf(seat, demand, scene);
    return hold ? `is left alone until ${hold.until.toISOString()}, as ${hold.reason}` : null;
  },
  endsAt: (seat, demand, scene) => holdOf(seat, demand, scene)?.until.getTime() ?? Infinity,
  blocksWholeTenant: ({ controller }, { now }) => Boolean(activeBackoff(controller, ALL_JOBS, new Date(now))),
};
