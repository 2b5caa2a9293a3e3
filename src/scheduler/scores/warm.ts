import type { Score } from '../placement';
import { isWarm } from '../warmth';

export const warm: Score = {
  of: (seat, demand) => Number(demand.policy.affinity !== 'off' && isWarm(seat, demand)),
  words: "had the job's workspace",
};
