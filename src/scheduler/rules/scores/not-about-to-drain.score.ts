import type { Score } from '../../snapshot/placement-target';

/** A build that a rolling operation has moved should not land on the next in line, to be moved again. */
export const notAboutToDrainScore: Score = {
  rate: ({ controller }) => Number(!controller.awaitsMaintenance),
  explanation: 'was not about to be drained',
};
