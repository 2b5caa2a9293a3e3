import { freeSlotsOf, type Score } from '../placement';

export const idleness: Score = {
  of: (seat) => freeSlotsOf(seat) / seat.controller.executors,
  words: 'was the least busy',
};
