import { freeSlotsOf, type Score } from '../../snapshot/placement-target';

export const leastBusyScore: Score = {
  rate: (seat) => freeSlotsOf(seat) / seat.controller.executors,
  explanation: 'was the least busy',
};
