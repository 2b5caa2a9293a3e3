/** `partial`: all that the limits allow is copied. `failed`: it was given up, or a file could not be had. */
export const COPY_STATUSES = ['pending', 'copied', 'partial', 'failed'] as const;

/** A row of `artifact_copies`. */
export interface CopyRow {
  attemptId: number;
  buildId: number;
  controllerId: number;
  jobId: number;
  status: (typeof COPY_STATUSES)[number];
  /** How often it was asked for. A try that began in an earlier round settles nothing. */
  round: number;
  /** This round has looked at what the store holds and the controller lists. */
  planned: boolean;
  /** The execution was seen to have artifacts when it ended. */
  expected: boolean;
  /** How many files the controller listed. Those past the limit on their number have no row. */
  total: number | null;
  /** Failed tries since a file was last copied. */
  tries: number;
  blame: 'store' | 'controller' | null;
  reason: string | null;
  requestedAt: Date;
  dueAt: Date | null;
  failingSince: Date | null;
  finishedAt: Date | null;
}

/** A row of `artifact_files`. */
export interface FileRow {
  attemptId: number;
  pathKey: string;
  position: number;
  path: string;
  /** `skipped`: it is past a limit. */
  state: 'pending' | 'copied' | 'skipped' | 'failed';
  tries: number;
  received: number;
  /** Known once the store has held it, or the controller has said that it is too large. */
  size: number | null;
  /** Set once the store has held it. */
  sha256: string | null;
  reason: string | null;
}
