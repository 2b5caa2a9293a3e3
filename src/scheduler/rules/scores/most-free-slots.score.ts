import { isLongBuild } from '../../snapshot/long-build-locks';
import { freeSlotsOf, type Score } from '../../snapshot/placement-target';

export const mostFreeSlotsScore: Score = {
  rate: (seat, demand) => (isLongBuild(demand) ? freeSlotsOf(seat) : 0),
  explanation: 'had the most free slots for a long build',
};
