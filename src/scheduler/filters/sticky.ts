import type { Filter } from '../placement';
import { homeTargetOf } from '../warmth';

export const stickyControllerFilter: Filter = {
  reason: 'sticks_elsewhere',
  objection(seat, demand, scene) {
    const home = demand.policy.affinity === 'stick' ? homeTargetOf(demand, scene) : undefined;
    return home && home !== seat ? `is not ${home.controller.name}, to which the job sticks` : null;
  },
};
