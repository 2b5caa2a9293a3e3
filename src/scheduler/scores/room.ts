import { isLongBuild } from '../locks';
import { freeSlotsOf, type Score } from '../placement';

export const mostFreeSlotsScore: Score = {
  rate: (seat, demand) => (isLongBuild(demand) ? freeSlotsOf(seat) : 0),
  explanation: 'had the most free slots for a long build',
};
