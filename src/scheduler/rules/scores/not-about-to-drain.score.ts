import type { Score } from '../rule';

/** Avoids a controller that a rolling operation has yet to drain, from where the build might be moved again. */
export const notAboutToDrainScore: Score = {
  rate: ({ controller }) => Number(!controller.awaitsMaintenance),
  explanation: 'was not about to be drained',
};
