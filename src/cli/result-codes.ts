/** The exit code for each way in which a build ends. */
export const RESULT_EXIT = { succeeded: 0, failed: 10, unstable: 11, aborted: 12, lost: 13, expired: 14, error: 15 };

/** The exit code for each way in which an operation ends. */
export const OPERATION_EXIT = { succeeded: 0, failed: RESULT_EXIT.failed, cancelled: RESULT_EXIT.aborted };

/** An import, a cut-over or a release has dealt with some jobs, and not with others. */
export const EXIT_PARTLY_DONE = RESULT_EXIT.unstable;
