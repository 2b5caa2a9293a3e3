import type { PlacementRequest } from '../../snapshot/placement-request';
import type { Filter } from '../rule';
import { homeTargetOf, isWarm } from '../workspace-affinity';

const deadlineOf = ({ head, policy }: PlacementRequest) => head.since + policy.affinityWait * 1000;

/** For `affinityWait` seconds, a build waits for a controller that has its job's workspace. */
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
