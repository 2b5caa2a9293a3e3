import type { Score } from '../placement';

/** A build that could go anywhere leaves alone the controllers that other waiting builds can't do without. */
export const unwanted: Score = {
  of: (seat, _, scene) => -scene.wantFor(seat),
  words: 'was the least needed by other waiting builds',
};
