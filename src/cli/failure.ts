/** The exit codes. Scripts depend on them, and docs/cli.md lists them. */
export const EXIT = {
  fault: 1,
  invalid: 2,
  notFound: 3,
  notAllowed: 4,
  conflict: 5,
  unavailable: 6,
  timedOut: 7,
  backlogFull: 8,
  interrupted: 130,
  brokenPipe: 141,
} as const;

/** The exit code for each way in which a build ends. */
export const RESULT_EXIT = { succeeded: 0, failed: 10, unstable: 11, aborted: 12, lost: 13, expired: 14, error: 15 };

/** The exit code for each way in which an operation ends. */
export const OPERATION_EXIT = { succeeded: 0, failed: RESULT_EXIT.failed, cancelled: RESULT_EXIT.aborted };

/** An import, a cut-over or a release has dealt with some jobs, and not with others. */
export const EXIT_PARTLY_DONE = RESULT_EXIT.unstable;

/** Ends a command with a message for its user and an exit code. It is printed without a stack. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.invalid,
  ) {
    super(message);
  }
}
