import type { Lane } from '../../../queue/lane';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import type { Gate } from '../rule';

export const concurrencyGroupOf = ({ group, version }: Lane): { key: string; limit: number } | null =>
  group && { key: group.key, limit: version.policy.concurrency?.limit ?? 1 };

/** Where jobs give one group different limits, the strictest among the build and the running builds applies. */
function limitOf(lane: Lane, snapshot: FleetSnapshot): number {
  const limits = [...snapshot.runningByGroup.of(lane.group?.key)].map(({ group }) => group?.limit ?? 1);
  return Math.min(concurrencyGroupOf(lane)?.limit ?? Infinity, ...limits);
}

/** A concurrency group runs at most its limit of builds at a time. */
export const groupLimitGate: Gate = {
  reason: 'group_full',
  objection(lane, snapshot) {
    if (!lane.group) return null;
    const limit = limitOf(lane, snapshot);
    if (snapshot.runningByGroup.of(lane.group.key).size < limit) return null;
    return `its concurrency group ${lane.group.name} is at its limit of ${limit} running build${limit > 1 ? 's' : ''}`;
  },
};

/** The builds of a concurrency group start in the order of their submission. */
export const groupOrderGate: Gate = {
  reason: 'group_order',
  objection({ group, head }, { laneIndex }) {
    const first = (group && laneIndex.groups.get(group.key)?.firstId) ?? Infinity;
    return group && first < head.id ? `build ${first} is ahead of it in its concurrency group ${group.name}` : null;
  },
};
