import type { Lane } from '../../../queue/lane';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { isAwaited } from '../borrowed-slots';
import { competingReservations } from '../competing-reservations';
import type { Gate } from '../rule';

const tenantReservations = (lane: Lane, snapshot: FleetSnapshot) =>
  competingReservations(lane, snapshot).filter(({ tenant }) => tenant === lane.tenant);

const workingBuildsOf = ({ tenant }: Lane, { runningByTenant }: FleetSnapshot) =>
  [...runningByTenant.of(tenant)].filter(({ idleExecutors }) => idleExecutors === null).length;

/** How many more builds the lane's tenant may start. A child for which a build waits may take the place of one that waits. */
export function startsLeftUnderCap(lane: Lane, snapshot: FleetSnapshot): number {
  const { maxRunning } = snapshot.config.quotaOf(lane.tenant);
  if (maxRunning === null) return Infinity;
  if (isAwaited(lane, snapshot)) return maxRunning - workingBuildsOf(lane, snapshot);
  return maxRunning - snapshot.runningByTenant.of(lane.tenant).size - tenantReservations(lane, snapshot).length;
}

/** A tenant runs at most `maxRunning` builds at a time. */
export const tenantCapGate: Gate = {
  reason: 'tenant_cap',
  objection(lane, snapshot) {
    if (startsLeftUnderCap(lane, snapshot) > 0) return null;
    const { maxRunning } = snapshot.config.quotaOf(lane.tenant);
    const [other] = tenantReservations(lane, snapshot);
    const counting = other ? `, counting build ${other.buildId}, for which slots are being gathered` : '';
    return `its tenant is at its cap of ${maxRunning} running build${maxRunning === 1 ? '' : 's'}${counting}`;
  },
  blocksWholeTenant: (lane, snapshot) => {
    const { maxRunning } = snapshot.config.quotaOf(lane.tenant);
    if (maxRunning === null || snapshot.runningByTenant.of(lane.tenant).size < maxRunning) return false;
    return snapshot.laneIndex.awaited.of(lane.tenant).size === 0 || workingBuildsOf(lane, snapshot) >= maxRunning;
  },
};
