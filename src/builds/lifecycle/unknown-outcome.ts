import type { Attempt } from './attempt.entity';

/** Begins the reason of an open attempt whose controller answers polls, but not questions about it. */
export const UNREADABLE = "its execution can't be read";

/** Whether an attempt that was sent to a controller which is up may have run or ended without our knowing. */
export const isOutcomeUnknown = ({ queueId, executionNumber, reason }: Attempt): boolean =>
  (queueId === null && !executionNumber) || Boolean(reason?.startsWith(UNREADABLE));
