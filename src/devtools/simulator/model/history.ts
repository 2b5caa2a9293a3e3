import { child, textOf } from '../config/xml';
import { BUILD_DISCARDER, type Item } from './item';
import type { Result, Run } from './run';

/* A job's past runs: permalinks, the estimated duration and the build discarder. */

const DAY_MS = 86_400_000;

const ended =
  (...results: Result[]) =>
  ({ record }: Run) =>
    !record.building && record.result !== null && results.includes(record.result);

export const PERMALINKS = {
  lastBuild: () => true,
  lastCompletedBuild: ({ record }: Run) => !record.building,
  lastFailedBuild: ended('FAILURE'),
  lastStableBuild: ended('SUCCESS'),
  lastSuccessfulBuild: ended('SUCCESS', 'UNSTABLE'),
  lastUnstableBuild: ended('UNSTABLE'),
  lastUnsuccessfulBuild: ended('UNSTABLE', 'FAILURE', 'NOT_BUILT', 'ABORTED'),
};

/** By number or by a name such as `lastBuild`. */
export function findRun(job: Item, reference: string): Run | undefined {
  if (/^\d+$/.test(reference)) return job.runs.findLast(({ number }) => number === Number(reference));
  const permalink = Object.entries(PERMALINKS).find(([name]) => name === reference);
  return permalink && job.runs.findLast(permalink[1]);
}

export function deleteRun(run: Run): void {
  run.job.runs = run.job.runs.filter((each) => each !== run);
  run.erase();
}

/** The mean of the last three successful builds, or -1. */
export function estimatedDuration(job: Item): number {
  const recent = job.runs.slice(-6);
  const successful = recent.filter(PERMALINKS.lastSuccessfulBuild);
  const samples = (successful.length > 0 ? successful : recent.filter(PERMALINKS.lastCompletedBuild)).slice(-3);
  const total = samples.reduce((sum, { record }) => sum + record.duration, 0);
  return total > 0 ? Math.round(total / samples.length) : -1;
}

/** Applies the job's build discarder, which spares running builds, those kept for ever, and the last successful and stable ones. */
export function rotate(job: Item, now: number): void {
  const strategy = child(job.property(BUILD_DISCARDER), 'strategy') ?? child(job.config, 'logRotator');
  job.keptRuns = Number((strategy && textOf(strategy, 'numToKeep')) || -1);
  if (!strategy) return;
  const limit = (name: string) => {
    const value = Number(textOf(strategy, name) || -1);
    return value >= 0 ? value : Infinity;
  };
  const [days, count] = [limit('daysToKeep'), limit('numToKeep')];
  const [artifactDays, artifactCount] = [limit('artifactDaysToKeep'), limit('artifactNumToKeep')];
  const spared = [findRun(job, 'lastSuccessfulBuild'), findRun(job, 'lastStableBuild')];
  for (const [newer, run] of job.runs.toReversed().entries()) {
    if (!run.finished || run.record.keepLog || run.sparedUntil > now || spared.includes(run)) continue;
    const age = (now - run.record.timestamp) / DAY_MS;
    if (newer >= count || age > days) deleteRun(run);
    else if ((newer >= artifactCount || age > artifactDays) && Object.keys(run.record.artifacts).length > 0) {
      run.record.artifacts = {};
      run.save();
    }
  }
}
