import { isLongBuild } from '../../snapshot/long-build-locks';
import { freeSlotsOf, type Score } from '../../snapshot/placement-target';

export const mostFreeSlotsScore: Score = {
  rate: (target, request) => (isLongBuild(request) ? freeSlotsOf(target) : 0),
  explanation: 'had the most free slots for a long build',
};
