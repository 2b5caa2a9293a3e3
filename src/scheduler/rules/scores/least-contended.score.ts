import type { Score } from '../../snapshot/placement-target';

/** A build that could go anywhere leaves alone the controllers that other waiting builds can't do without. */
export const leastContendedScore: Score = {
  rate: (seat, _, scene) => -scene.contentionOf(seat),
  explanation: 'was the least needed by other waiting builds',
};
