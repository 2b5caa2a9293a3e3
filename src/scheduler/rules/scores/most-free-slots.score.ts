import { isLongBuild } from '../../snapshot/long-build-locks';
import { freeSlotsOf } from '../../snapshot/placement-target';
import type { Score } from '../rule';

/** For a long build, prefers the controller with the most free slots. */
export const mostFreeSlotsScore: Score = {
  rate: (target, request) => (isLongBuild(request) ? freeSlotsOf(target) : 0),
  explanation: 'had the most free slots for a long build',
};
