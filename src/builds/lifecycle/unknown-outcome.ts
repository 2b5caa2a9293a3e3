import type { Attempt } from './attempt.entity';

/** Whether an attempt that was sent to a controller which is up may have run or ended without our knowing. */
export const isOutcomeUnknown = ({ queueId, executionNumber, unreadable }: Attempt): boolean =>
  (queueId === null && !executionNumber) || unreadable;
