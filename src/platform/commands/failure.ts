/** The exit codes. Scripts depend on them, and docs/reference/cli.md lists them. */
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

/** Ends a command with a message for its user and an exit code. It is printed without a stack. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.invalid,
  ) {
    super(message);
  }
}
