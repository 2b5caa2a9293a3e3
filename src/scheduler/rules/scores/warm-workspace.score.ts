import type { Score } from '../../snapshot/placement-target';
import { isWarm } from '../workspace-affinity';

export const warmWorkspaceScore: Score = {
  rate: (seat, demand) => Number(demand.policy.affinity !== 'off' && isWarm(seat, demand)),
  explanation: "had the job's workspace",
};
