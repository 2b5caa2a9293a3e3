import type { Score } from '../../snapshot/placement-target';
import { isWarm } from '../workspace-affinity';

export const warmWorkspaceScore: Score = {
  rate: (target, request) => Number(request.policy.affinity !== 'off' && isWarm(target, request)),
  explanation: "had the job's workspace",
};
