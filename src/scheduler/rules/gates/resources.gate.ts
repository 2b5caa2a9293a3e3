import type { Lane } from '../../../queue/lane';
import { LOCK_REASONS, type LockWait } from '../../locks/lock-table';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import type { Gate } from '../rule';

function obstacleOf({ tenant, resources }: Lane, snapshot: FleetSnapshot): LockWait | null {
  if (!resources) return null;
  if ('refusal' in resources) return { reason: 'no_resource', message: resources.refusal };
  return snapshot.lockTableOf(tenant).obstacleTo([resources.want]);
}

/** The names that the lane's head would lock if it started now. */
export const resourcesFor = ({ tenant, resources }: Lane, snapshot: FleetSnapshot): string[] =>
  (resources && 'want' in resources && snapshot.lockTableOf(tenant).pick([resources.want])) || [];

/** A job with lockable resources starts only when it can have them. There is a gate for each reason why it can't. */
export const resourcesGates: Gate[] = LOCK_REASONS.map((reason) => ({
  reason,
  objection(lane, snapshot) {
    const obstacle = obstacleOf(lane, snapshot);
    return obstacle?.reason === reason ? obstacle.message : null;
  },
}));
