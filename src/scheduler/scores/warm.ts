import type { Score } from '../placement';
import { isWarm } from '../warmth';

export const warmWorkspaceScore: Score = {
  rate: (seat, demand) => Number(demand.policy.affinity !== 'off' && isWarm(seat, demand)),
  explanation: "had the job's workspace",
};
