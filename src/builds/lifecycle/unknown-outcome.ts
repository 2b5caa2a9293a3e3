import type { Attempt } from './attempt.entity';

// OLD: only the tracker words this reason.
export const UNREADABLE = "its execution can't be read";

/** Whether an attempt that was sent to a controller which is up may have run or ended without our knowing. */
export const isOutcomeUnknown = ({ queueId, executionNumber, unreadable }: Attempt): boolean =>
  (queueId === null && !executionNumber) || unreadable;
