import { isLong } from '../locks';
import { freeSlotsOf, type Score } from '../placement';

export const room: Score = {
  of: (seat, demand) => (isLong(demand) ? freeSlotsOf(seat) : 0),
  words: 'had the most free slots for a long build',
};
