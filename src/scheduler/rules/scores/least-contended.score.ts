import type { Score } from '../rule';

/** A build that could go anywhere avoids the controllers that other waiting builds depend on. */
export const leastContendedScore: Score = {
  rate: (target, _, snapshot) => -snapshot.contentionOf(target),
  explanation: 'was the least needed by other waiting builds',
};
