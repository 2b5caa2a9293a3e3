import type { Lane } from '../../../queue/lane';
import { waitsOnlyForController } from '../basic-gates';
import { isUsable } from '../is-usable';
import { outranks } from '../priority-ageing';
import type { Filter } from '../rule';
import { jobCopyInUseFilter } from './job-copy-in-use.filter';
import { stickyControllerFilter } from './sticky-controller.filter';

/**
 * Lets a controller's copy of a job fall out of use when a build of another version is ahead in the queue. Otherwise
 * overlapping builds of one version could keep the copy for ever.
 */
export const versionSwitchFilter: Filter = {
  reason: 'making_way',
  objection(target, request, snapshot) {
    if (!target.running.some(({ jobId, readsCopy }) => jobId === request.job.id && readsCopy)) return null;
    const seniorityOf = (lane: Lane) => ({
      priority: lane.priority,
      since: lane.head.since,
      ageing: snapshot.policyOf(lane).ageing,
    });
    const isAhead = (lane: Lane) =>
      outranks(lane, seniorityOf(request), snapshot.now) ||
      (lane.head.id < request.head.id && !outranks(request, seniorityOf(lane), snapshot.now));
    const other = snapshot.lanesOf(request.job.id).find((lane) => {
      if (lane.version.id === request.version.id || !isAhead(lane) || !waitsOnlyForController(lane, snapshot))
        return false;
      const otherRequest = snapshot.requestFor(lane, request.stats);
      return (
        isUsable(target, otherRequest, snapshot) &&
        !stickyControllerFilter.objection(target, otherRequest, snapshot) &&
        jobCopyInUseFilter.objection(target, otherRequest, snapshot)
      );
    });
    return other ? `is being cleared for build ${other.head.id}, of another version of the job` : null;
  },
};
