import type { Demand, Filter } from '../placement';
import { homeOf, isWarm } from '../warmth';

const deadlineOf = ({ head, policy }: Demand) => head.since + policy.affinityWait * 1000;

export const awaitingWorkspace: Filter = {
  reason: 'awaiting_workspace',
  objection(seat, demand, scene) {
    const { affinity, affinityWait } = demand.policy;
    if (affinity !== 'prefer' || affinityWait === 0 || scene.now >= deadlineOf(demand)) return null;
    if (isWarm(seat, demand) || !homeOf(demand, scene)) return null;
    return `has no free workspace of the job, and the build waits for one until ${affinityWait} s after its submission`;
  },
  endsAt: (_, demand) => deadlineOf(demand),
};
