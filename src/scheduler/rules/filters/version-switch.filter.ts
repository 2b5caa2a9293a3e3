import type { Lane } from '../../../queue/lane';
import { type Filter, outranks } from '../../snapshot/placement-target';
import { waitsOnlyForController } from '../basic-gates';
import { isUsable } from '../is-usable';
import { jobCopyInUseFilter } from './job-copy-in-use.filter';
import { stickyControllerFilter } from './sticky-controller.filter';

/** Builds of one version that keep overlapping would hold a controller's copy for ever against another that is ahead of them. */
export const versionSwitchFilter: Filter = {
  reason: 'making_way',
  objection(target, request, snapshot) {
    if (!target.running.some(({ jobId, readsCopy }) => jobId === request.job.id && readsCopy)) return null;
    const standing = (lane: Lane) => ({
      priority: lane.priority,
      since: lane.head.since,
      ageing: snapshot.policyOf(lane).ageing,
    });
    const isAhead = (lane: Lane) =>
      outranks(lane, standing(request), snapshot.now) ||
      (lane.head.id < request.head.id && !outranks(request, standing(lane), snapshot.now));
    const other = snapshot.lanesOf(request.job.id).find((lane) => {
      if (lane.version.id === request.version.id || !isAhead(lane) || !waitsOnlyForController(lane, snapshot))
        return false;
      const theirs = snapshot.requestFor(lane, request.stats);
      return (
        isUsable(target, theirs, snapshot) &&
        !stickyControllerFilter.objection(target, theirs, snapshot) &&
        jobCopyInUseFilter.objection(target, theirs, snapshot)
      );
    });
    return other ? `is being cleared for build ${other.head.id}, of another version of the job` : null;
  },
};
