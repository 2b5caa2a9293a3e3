import { activeBackoff } from '../../../fleet/controllers/backoffs.service';
import { ALL_JOBS } from '../../../fleet/controllers/controller.entity';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../../snapshot/placement-request';
import type { PlacementTarget } from '../../snapshot/placement-target';
import type { Filter } from '../rule';

const backoffOf = ({ controller }: PlacementTarget, { version }: PlacementRequest, { now }: FleetSnapshot) =>
  controller.backoffs.length > 0
    ? (activeBackoff(controller, ALL_JOBS, new Date(now)) ?? activeBackoff(controller, version.id, new Date(now)))
    : undefined;

/** After failing to start builds, a controller is backed off for a while: for one job version, or for all jobs. */
export const backoffFilter: Filter = {
  reason: 'kept_out',
  objection(target, request, snapshot) {
    const backoff = backoffOf(target, request, snapshot);
    return backoff ? `is left alone until ${backoff.until.toISOString()}, as ${backoff.reason}` : null;
  },
  endsAt: (target, request, snapshot) => backoffOf(target, request, snapshot)?.until.getTime() ?? Infinity,
  blocksWholeTenant: ({ controller }, { now }) => Boolean(activeBackoff(controller, ALL_JOBS, new Date(now))),
};
