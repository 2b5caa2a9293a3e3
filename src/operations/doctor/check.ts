import type { DoctorContext } from './doctor-context';

export interface DoctorFinding {
  check: string;
  /** A problem keeps the scheduler from working. A warning is a risk, or a feature that is lost. */
  level: 'ok' | 'skipped' | 'warning' | 'problem';
  /** Stays the same when the words change. */
  code: string;
  message: string;
  cure: string | null;
}

/** Where a check puts what it finds. What it has said counts even if it hangs afterwards. */
export interface CheckReport {
  problem(code: string, message: string, cure: string): void;
  warning(code: string, message: string, cure: string): void;
  skipped(code: string, message: string): void;
}

/** One file in `checks/`, listed in `checks.ts`. It only reads. */
export interface DoctorCheck {
  name: string;
  /** Returns what to say if it has noted no problem and no warning. */
  run(patient: DoctorContext, notes: CheckReport): Promise<string>;
}

/** Ends a check that needs what is not there. Its message says what that is. */
export class CheckSkipped extends Error {}

export class CheckTimedOut extends Error {}
