import type { Score } from '../../snapshot/placement-target';

/** A build that could go anywhere leaves alone the controllers that other waiting builds can't do without. */
export const leastContendedScore: Score = {
  rate: (target, _, snapshot) => -snapshot.contentionOf(target),
  explanation: 'was the least needed by other waiting builds',
};
