import type { Lane } from '../../../queue/lane';
import { waitsOnlyForController } from '../basic-gates';
import { type Filter, outranks } from '../../snapshot/placement-target';
import { isUsable } from '../is-usable';
import { jobCopyInUseFilter } from './job-copy-in-use.filter';
import { stickyControllerFilter } from './sticky-controller.filter';

/** Builds of one version that keep overlapping would hold a controller's copy for ever against another that is ahead of them. */
export const versionSwitchFilter: Filter = {
  reason: 'making_way',
  objection(seat, demand, scene) {
    if (!seat.running.some(({ jobId, readsCopy }) => jobId === demand.job.id && readsCopy)) return null;
    const standing = (lane: Lane) => ({
      priority: lane.priority,
      since: lane.head.since,
      ageing: scene.policyOf(lane).ageing,
    });
    const isAhead = (lane: Lane) =>
      outranks(lane, standing(demand), scene.now) ||
      (lane.head.id < demand.head.id && !outranks(demand, standing(lane), scene.now));
    const other = scene.lanesOf(demand.job.id).find((lane) => {
      if (lane.version.id === demand.version.id || !isAhead(lane) || !waitsOnlyForController(lane, scene)) return false;
      const theirs = scene.requestFor(lane, demand.stats);
      return (
        isUsable(seat, theirs, scene) &&
        !stickyControllerFilter.objection(seat, theirs, scene) &&
        jobCopyInUseFilter.objection(seat, theirs, scene)
      );
    });
    return other ? `is being cleared for build ${other.head.id}, of another version of the job` : null;
  },
};
