import type { Filter, PlacementRequest } from '../../snapshot/placement-target';
import { homeTargetOf, isWarm } from '../workspace-affinity';

const deadlineOf = ({ head, policy }: PlacementRequest) => head.since + policy.affinityWait * 1000;

export const workspaceWaitFilter: Filter = {
  reason: 'awaiting_workspace',
  objection(target, request, snapshot) {
    const { affinity, affinityWait } = request.policy;
    if (affinity !== 'prefer' || affinityWait === 0 || snapshot.now >= deadlineOf(request)) return null;
    if (isWarm(target, request) || !homeTargetOf(request, snapshot)) return null;
    return `has no free workspace of the job, and the build waits for one until ${affinityWait} s after its submission`;
  },
  endsAt: (_, request) => deadlineOf(request),
};
