/**
 * `partial`: all that the limits allow is copied. `failed`: it was given up, or a file could not be had.
 * `discarded`: the job's rule keeps the artifacts no longer.
 */
export const TRANSFER_STATUSES = ['pending', 'copied', 'partial', 'failed', 'discarded'] as const;

/** A row of `artifact_copies`. */
export interface ArtifactTransfer {
  attemptId: number;
  buildId: number;
  controllerId: number;
  jobId: number;
  status: (typeof TRANSFER_STATUSES)[number];
  /** How often it was asked for. A try that began in an earlier round settles nothing. */
  round: number;
  /** This round has looked at what the store holds and the controller lists. */
  planned: boolean;
  /** The execution was seen to have artifacts when it ended. */
  expected: boolean;
  /** The job's rule applies to it, and the store may still hold files of it. */
  discardable: boolean;
  /** How many files the controller listed. Those past the limit on their number have no row. */
  total: number | null;
  /** Failed tries since a file was last copied. */
  tries: number;
  /** `space` and `wrong_store` are waited out, however long they last. */
  blame: 'store' | 'controller' | 'space' | 'wrong_store' | null;
  reason: string | null;
  requestedAt: Date;
  dueAt: Date | null;
  failingSince: Date | null;
  finishedAt: Date | null;
}

/** A row of `artifact_files`. */
export interface ArtifactFile {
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
