import type { PlacementRequest, Filter } from '../../snapshot/placement-target';
import { homeTargetOf, isWarm } from '../workspace-affinity';

const deadlineOf = ({ head, policy }: PlacementRequest) => head.since + policy.affinityWait * 1000;

export const workspaceWaitFilter: Filter = {
  reason: 'awaiting_workspace',
  objection(seat, demand, scene) {
    const { affinity, affinityWait } = demand.policy;
    if (affinity !== 'prefer' || affinityWait === 0 || scene.now >= deadlineOf(demand)) return null;
    if (isWarm(seat, demand) || !homeTargetOf(demand, scene)) return null;
    return `has no free workspace of the job, and the build waits for one until ${affinityWait} s after its submission`;
  },
  endsAt: (_, demand) => deadlineOf(demand),
};
