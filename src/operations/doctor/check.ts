import type { DoctorContext } from './doctor-context';

/** One line of what `jsched doctor` prints. */
export interface DoctorFinding {
  check: string;
  /** A problem keeps the scheduler from working. A warning is a risk, or a feature that is lost. */
  level: 'ok' | 'skipped' | 'warning' | 'problem';
  /** Stays the same when the words change. */
  code: string;
  message: string;
  cure: string | null;
}

/** Where a check records its findings. They count even if the check hangs afterwards. */
export interface CheckReport {
  problem(code: string, message: string, cure: string): void;
  warning(code: string, message: string, cure: string): void;
  skipped(code: string, message: string): void;
}

/** One file in `checks/`, listed in `checks.ts`. A check changes nothing. */
export interface DoctorCheck {
  name: string;
  /** Returns the message to show if the check has reported no problem and no warning. */
  run(context: DoctorContext, report: CheckReport): Promise<string>;
}

/** Ends a check that lacks something, such as the database. The message says what. */
export class CheckSkipped extends Error {}

/** The doctor's deadline has passed. */
export class CheckTimedOut extends Error {}
