import type { Lane } from '../../queue/lane';
import type { Gate } from '../placement';
import type { Scene } from '../scene';
import { gatheringBeside } from './gathering';

const gatheringOf = (lane: Lane, scene: Scene) =>
  gatheringBeside(lane, scene).filter(({ tenant }) => tenant === lane.tenant);

/** How many more builds the lane's tenant may start. */
export function roomUnderCap(lane: Lane, scene: Scene): number {
  const { maxRunning } = scene.rules.quotaOf(lane.tenant);
  return maxRunning === null
    ? Infinity
    : maxRunning - scene.byTenant.of(lane.tenant).size - gatheringOf(lane, scene).length;
}

export const tenantCap: Gate = {
  reason: 'tenant_cap',
  objection(lane, scene) {
    if (roomUnderCap(lane, scene) > 0) return null;
    const { maxRunning } = scene.rules.quotaOf(lane.tenant);
    const [other] = gatheringOf(lane, scene);
    const counting = other ? `, counting build ${other.buildId}, for which slots are being gathered` : '';
    return `its tenant is at its cap of ${maxRunning} running build${maxRunning === 1 ? '' : 's'}${counting}`;
  },
  toAll: ({ tenant }, { rules, byTenant }) =>
    byTenant.of(tenant).size >= (rules.quotaOf(tenant).maxRunning ?? Infinity),
};
