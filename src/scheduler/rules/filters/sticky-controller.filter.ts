import type { Filter } from '../../snapshot/placement-target';
import { homeTargetOf } from '../workspace-affinity';

export const stickyControllerFilter: Filter = {
  reason: 'sticks_elsewhere',
  objection(target, request, snapshot) {
    const home = request.policy.affinity === 'stick' ? homeTargetOf(request, snapshot) : undefined;
    return home && home !== target ? `is not ${home.controller.name}, to which the job sticks` : null;
  },
};
