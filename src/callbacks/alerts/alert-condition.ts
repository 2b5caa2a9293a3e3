import { DAY_MS } from '../../platform/database/clock';

export interface AlertText {
  title: string;
  /** What happened, and what it means for the builds. */
  detail: string;
  /** What an operator does. The same for every alert of a kind, as a message with several of them shows it once. */
  action: string;
}

export type AllClearText = Omit<AlertText, 'action'>;

/** One thing that is wrong now. */
export interface AlertFinding {
  /** Tells the finding from the others of its kind, in at most 64 characters. */
  subject: string;
  /** Stored for the all-clear, as the thing itself may be gone by then. */
  name: string;
  /** Called once, as the alert opens. */
  describe(): AlertText | Promise<AlertText>;
}

export interface OpenAlert {
  id: number;
  subject: string;
  name: string;
  openedAt: Date;
}

/** Something that administrators are told of. A module passes its conditions to `AlertEvaluator.register`. */
export interface AlertCondition {
  kind: string;
  /** The time between sweeps; by default a second. */
  everyMs?: number;
  /**
   * All that is wrong now, from stored state. Runs on the leader. `open` has the subjects of the open alerts, so that
   * closing can have another threshold than opening. Null means that it isn't known yet, and changes nothing.
   */
  find(open: ReadonlySet<string>): AlertFinding[] | Promise<AlertFinding[] | null>;
  /** Without this method the alert is news: it is closed from the start, and nothing follows it. */
  allClear?(alert: OpenAlert): AllClearText | Promise<AllClearText>;
}

/** The findings that have no open alert yet, and the open alerts that have no finding any more. */
export function diffFindings<Found extends { subject: string }, Open extends { subject: string }>(
  findings: Found[],
  open: Open[],
): { begun: Found[]; ended: Open[] } {
  const found = new Map(findings.map((finding) => [finding.subject, finding]));
  const known = new Set(open.map(({ subject }) => subject));
  return {
    begun: [...found.values()].filter(({ subject }) => !known.has(subject)),
    ended: open.filter(({ subject }) => !found.has(subject)),
  };
}

/** A failure, a loss or a restore still gets its alert if no instance led for this long after it. */
export const ALERT_LOOK_BACK_MS = DAY_MS;
