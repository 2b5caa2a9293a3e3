import { freeSlotsOf } from '../../snapshot/placement-target';
import type { Score } from '../rule';

/** Prefers the controller with the largest share of its slots free. */
export const leastBusyScore: Score = {
  rate: (target) => freeSlotsOf(target) / target.controller.executors,
  explanation: 'was the least busy',
};
