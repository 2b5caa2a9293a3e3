import { freeSlotsOf, type Score } from '../placement';

export const leastBusyScore: Score = {
  rate: (seat) => freeSlotsOf(seat) / seat.controller.executors,
  explanation: 'was the least busy',
};
