import type { Score } from '../rule';
import { isWarm } from '../workspace-affinity';

/** Prefers a controller that has the job's workspace. */
export const warmWorkspaceScore: Score = {
  rate: (target, request) => Number(request.policy.affinity !== 'off' && isWarm(target, request)),
  explanation: "had the job's workspace",
};
