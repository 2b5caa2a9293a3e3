import type { Lane } from '../../queue/lane';
import { isReady } from '../gates/own';
import { type Filter, outranks } from '../placement';
import { isUsable } from '../usable';
import { copyInUse } from './copy-in-use';
import { sticky } from './sticky';

/** Builds of one version that keep overlapping would hold a controller's copy for ever against another that is ahead of them. */
export const yieldingCopy: Filter = {
  reason: 'making_way',
  objection(seat, demand, scene) {
    if (!seat.occupants.some(({ jobId, readsCopy }) => jobId === demand.job.id && readsCopy)) return null;
    const standing = (lane: Lane) => ({
      priority: lane.priority,
      since: lane.head.since,
      ageing: scene.policyOf(lane).ageing,
    });
    const isAhead = (lane: Lane) =>
      outranks(lane, standing(demand), scene.now) ||
      (lane.head.id < demand.head.id && !outranks(demand, standing(lane), scene.now));
    const other = scene.lanesOf(demand.job.id).find((lane) => {
      if (lane.version.id === demand.version.id || !isAhead(lane) || !isReady(lane, scene)) return false;
      const theirs = scene.demandOf(lane, demand.record);
      return (
        isUsable(seat, theirs, scene) &&
        !sticky.objection(seat, theirs, scene) &&
        copyInUse.objection(seat, theirs, scene)
      );
    });
    return other ? `is being cleared for build ${other.head.id}, of another version of the job` : null;
  },
};
