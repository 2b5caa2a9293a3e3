import type { Score } from '../placement';

/** A build that a rolling operation has moved should not land on the next in line, to be moved again. */
export const staying: Score = {
  of: ({ controller }) => Number(!controller.due),
  words: 'was not about to be drained',
};
