import { freeSlotsOf, type Score } from '../../snapshot/placement-target';

export const leastBusyScore: Score = {
  rate: (target) => freeSlotsOf(target) / target.controller.executors,
  explanation: 'was the least busy',
};
