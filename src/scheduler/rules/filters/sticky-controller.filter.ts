import type { Filter } from '../../snapshot/placement-target';
import { homeTargetOf } from '../workspace-affinity';

export const stickyControllerFilter: Filter = {
  reason: 'sticks_elsewhere',
  objection(seat, demand, scene) {
    const home = demand.policy.affinity === 'stick' ? homeTargetOf(demand, scene) : undefined;
    return home && home !== seat ? `is not ${home.controller.name}, to which the job sticks` : null;
  },
};
