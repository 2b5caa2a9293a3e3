export const BUILD_RESULTS = ['succeeded', 'unstable', 'failed', 'aborted'] as const;
export const BUILD_STATUSES = ['queued', 'starting', 'running', ...BUILD_RESULTS, 'lost', 'expired', 'error'] as const;
/**
 * `refused`: the controller turned it down. `withdrawn`: it was taken back before anything ran. `moved`: a drain
 * stopped it.
 */
export const ATTEMPT_STATUSES = [
  'starting',
  'running',
  ...BUILD_RESULTS,
  'lost',
  'refused',
  'withdrawn',
  'moved',
] as const;

export type BuildResult = (typeof BUILD_RESULTS)[number];
export type BuildStatus = (typeof BUILD_STATUSES)[number];
export type AttemptStatus = (typeof ATTEMPT_STATUSES)[number];

/**
 * Where a build may go from each status. A result is reached only through `running`, so a start is always announced.
 */
export const TRANSITIONS: Record<BuildStatus, readonly BuildStatus[]> = {
  queued: ['starting', 'aborted', 'expired', 'error'],
  starting: ['running', 'queued', 'aborted', 'lost', 'error'],
  running: ['queued', ...BUILD_RESULTS, 'lost', 'error'],
  succeeded: [],
  unstable: [],
  failed: [],
  aborted: [],
  lost: [],
  expired: [],
  error: [],
};

export const isFinal = (status: BuildStatus): boolean => TRANSITIONS[status].length === 0;
