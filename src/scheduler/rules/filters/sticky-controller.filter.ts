import type { Filter } from '../rule';
import { homeTargetOf } from '../workspace-affinity';

/** With `affinity: stick`, a job's builds run only on the controller that ran the last, while that is usable. */
export const stickyControllerFilter: Filter = {
  reason: 'sticks_elsewhere',
  objection(target, request, snapshot) {
    const home = request.policy.affinity === 'stick' ? homeTargetOf(request, snapshot) : undefined;
    return home && home !== target ? `is not ${home.controller.name}, to which the job sticks` : null;
  },
};
