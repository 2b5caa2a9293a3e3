import type { Build } from '../../builds/lifecycle/build.entity';
import { BUILD_STATUSES, type BuildStatus } from '../../builds/lifecycle/status';
import type { JenkinsResult } from '../../jenkins/client/execution-calls';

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

/** Ends that no Jenkins has. They are builds even if they never started, so that whoever waits for one is told. */
export const SCHEDULER_ONLY_STATUSES: readonly BuildStatus[] = ['lost', 'expired', 'error'];

/** Until it first starts, a build is only a queue item. If it is cancelled before that, it stays one. */
export const isRun = ({ status, startedAt }: Pick<Build, 'status' | 'startedAt'>): boolean =>
  startedAt !== null || SCHEDULER_ONLY_STATUSES.includes(status);

export const statusesWith = (...results: JenkinsResult[]): BuildStatus[] =>
  BUILD_STATUSES.filter((status) => results.some((result) => RESULT_OF[status] === result));

/** Each is the newest run with one of these statuses. */
export const PERMALINKS: Record<string, readonly BuildStatus[]> = {
  lastBuild: BUILD_STATUSES,
  lastCompletedBuild: statusesWith('SUCCESS', 'UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'),
  lastFailedBuild: statusesWith('FAILURE'),
  lastStableBuild: statusesWith('SUCCESS'),
  lastSuccessfulBuild: statusesWith('SUCCESS', 'UNSTABLE'),
  lastUnstableBuild: statusesWith('UNSTABLE'),
  lastUnsuccessfulBuild: statusesWith('UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'),
};
