import type { Lane } from '../../../queue/lane';
import type { Gate } from '../../snapshot/placement-target';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { competingReservations } from '../competing-reservations';

const gatheringOf = (lane: Lane, scene: FleetSnapshot) =>
  competingReservations(lane, scene).filter(({ tenant }) => tenant === lane.tenant);

/** How many more builds the lane's tenant may start. */
export function startsLeftUnderCap(lane: Lane, scene: FleetSnapshot): number {
  const { maxRunning } = scene.config.quotaOf(lane.tenant);
  return maxRunning === null
    ? Infinity
    : maxRunning - scene.runningByTenant.of(lane.tenant).size - gatheringOf(lane, scene).length;
}

export const tenantCapGate: Gate = {
  reason: 'tenant_cap',
  objection(lane, scene) {
    if (startsLeftUnderCap(lane, scene) > 0) return null;
    const { maxRunning } = scene.config.quotaOf(lane.tenant);
    const [other] = gatheringOf(lane, scene);
    const counting = other ? `, counting build ${other.buildId}, for which slots are being gathered` : '';
    return `its tenant is at its cap of ${maxRunning} running build${maxRunning === 1 ? '' : 's'}${counting}`;
  },
  blocksWholeTenant: ({ tenant }, { config: rules, runningByTenant: byTenant }) =>
    byTenant.of(tenant).size >= (rules.quotaOf(tenant).maxRunning ?? Infinity),
};
