export const WARM_UP_STATUSES = ['waiting', 'running', 'done', 'failed', 'skipped'] as const;

/** A row of `warm_ups`. */
export interface WarmUp {
  id: number;
  jobId: number;
  controllerId: number;
  status: (typeof WARM_UP_STATUSES)[number];
  reason: string | null;
  /** How often it has made way for a build. */
  yields: number;
  /** Once it runs: the job's name then, and its execution's marker. */
  job: string | null;
  marker: string | null;
  changedAt: Date;
}
