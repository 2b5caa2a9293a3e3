import type { Filter } from '../placement';
import { homeOf } from '../warmth';

export const sticky: Filter = {
  reason: 'sticks_elsewhere',
  objection(seat, demand, scene) {
    const home = demand.policy.affinity === 'stick' ? homeOf(demand, scene) : undefined;
    return home && home !== seat ? `is not ${home.controller.name}, to which the job sticks` : null;
  },
};
