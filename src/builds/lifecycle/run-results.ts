import type { JenkinsResult } from '../../jenkins/client/execution-calls';
import type { Build } from './build.entity';
import { BUILD_STATUSES, type BuildStatus } from './status';

// Maps our builds' statuses to Jenkins' results and permalinks. A "run" is a build that Jenkins would show as one.

export const RESULT_OF: Record<BuildStatus, JenkinsResult | null> = {
  queued: null,
  starting: null,
  running: null,
  succeeded: 'SUCCESS',
  unstable: 'UNSTABLE',
  failed: 'FAILURE',
  aborted: 'ABORTED',
  lost: 'FAILURE',
  expired: 'NOT_BUILT',
  error: 'FAILURE',
};

/**
 * Final statuses that Jenkins lacks. Such a build counts as a run even if it never started, so that a client that waits
 * for it gets a result.
 */
export const SCHEDULER_ONLY_STATUSES: readonly BuildStatus[] = ['lost', 'expired', 'error'];

/** Until a build first starts, it is only a queue item. If it is cancelled before that, it stays a queue item. */
export const isRun = ({ status, startedAt }: Pick<Build, 'status' | 'startedAt'>): boolean =>
  startedAt !== null || SCHEDULER_ONLY_STATUSES.includes(status);

export const statusesWith = (...results: JenkinsResult[]): BuildStatus[] =>
  BUILD_STATUSES.filter((status) => results.some((result) => RESULT_OF[status] === result));

/** Each permalink names the job's newest run with one of these statuses. */
export const PERMALINKS: Record<string, readonly BuildStatus[]> = {
  lastBuild: BUILD_STATUSES,
  lastCompletedBuild: statusesWith('SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'),
  lastFailedBuild: statusesWith('FAILURE'),
  lastStableBuild: statusesWith('SUCCESS'),
  lastSuccessfulBuild: statusesWith('SUCCESS', 'UNSTABLE'),
  lastUnstableBuild: statusesWith('UNSTABLE'),
  lastUnsuccessfulBuild: statusesWith('UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'),
};
