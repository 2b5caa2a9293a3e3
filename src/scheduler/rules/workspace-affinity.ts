// Where a job's workspaces are, so that its builds can return to them.
import type { JobWorkspace } from '../../builds/job-stats/job-stats.service';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';
import { isUsable } from './is-usable';

/** The directory that Jenkins would give the build: 1 for the job's own, 2 for `@2`, and so on. */
export function workspaceNumberOn({ running }: PlacementTarget, { job }: PlacementRequest): number {
  let workspace = 1;
  while (running.some((other) => other.jobId === job.id && other.workspace === workspace)) workspace++;
  return workspace;
}

/** The number of workspaces on each controller, cached for each job's list of workspaces. */
const counts = new WeakMap<JobWorkspace[], Map<number, number>>();

/** Whether the directory that the build would get on the controller already holds the job's code. */
export function isWarm(target: PlacementTarget, request: PlacementRequest): boolean {
  const { workspaces } = request.stats;
  const known = counts.get(workspaces) ?? new Map(workspaces.map(({ controllerId, count }) => [controllerId, count]));
  counts.set(workspaces, known);
  return workspaceNumberOn(target, request) <= (known.get(target.controller.id) ?? 0);
}

/** The usable controller that is running the job, or else the usable controller that ran it last. */
export function homeTargetOf(request: PlacementRequest, snapshot: FleetSnapshot): PlacementTarget | undefined {
  for (const { controllerId } of [
    ...[...snapshot.runningByJob.of(request.job.id)].reverse(),
    ...request.stats.workspaces,
  ]) {
    const target = snapshot.targetOf(controllerId);
    if (target && isUsable(target, request, snapshot)) return target;
  }
  return undefined;
}
