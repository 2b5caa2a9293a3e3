import type { JobWorkspace } from '../../builds/job-stats/job-stats.service';
import type { PlacementRequest, PlacementTarget } from '../snapshot/placement-target';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { isUsable } from './is-usable';

/** The directory that Jenkins would give the build: 1 for the job's own, 2 for `@2`, and so on. */
export function workspaceNumberOn({ running: occupants }: PlacementTarget, { job }: PlacementRequest): number {
  let workspace = 1;
  while (occupants.some((other) => other.jobId === job.id && other.workspace === workspace)) workspace++;
  return workspace;
}

const counts = new WeakMap<JobWorkspace[], Map<number, number>>();

export function isWarm(seat: PlacementTarget, demand: PlacementRequest): boolean {
  const { workspaces } = demand.stats;
  const known = counts.get(workspaces) ?? new Map(workspaces.map(({ controllerId, count }) => [controllerId, count]));
  counts.set(workspaces, known);
  return workspaceNumberOn(seat, demand) <= (known.get(seat.controller.id) ?? 0);
}

/** The usable controller that runs the job, or else the one that had it last. */
export function homeTargetOf(demand: PlacementRequest, scene: FleetSnapshot): PlacementTarget | undefined {
  for (const { controllerId } of [...[...scene.runningByJob.of(demand.job.id)].reverse(), ...demand.stats.workspaces]) {
    const seat = scene.targetOf(controllerId);
    if (seat && isUsable(seat, demand, scene)) return seat;
  }
  return undefined;
}
