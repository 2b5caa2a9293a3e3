import type { Workspace } from '../builds/track-records';
import type { Demand, Seat } from './placement';
import type { Scene } from './scene';
import { isUsable } from './usable';

/** The directory that Jenkins would give the build: 1 for the job's own, 2 for `@2`, and so on. */
export function workspaceOn({ occupants }: Seat, { job }: Demand): number {
  let workspace = 1;
  while (occupants.some((other) => other.jobId === job.id && other.workspace === workspace)) workspace++;
  return workspace;
}

const counts = new WeakMap<Workspace[], Map<number, number>>();

export function isWarm(seat: Seat, demand: Demand): boolean {
  const { workspaces } = demand.record;
  const known = counts.get(workspaces) ?? new Map(workspaces.map(({ controllerId, count }) => [controllerId, count]));
  counts.set(workspaces, known);
  return workspaceOn(seat, demand) <= (known.get(seat.controller.id) ?? 0);
}

/** The usable controller that runs the job, or else the one that had it last. */
export function homeOf(demand: Demand, scene: Scene): Seat | undefined {
  for (const { controllerId } of [...[...scene.byJob.of(demand.job.id)].reverse(), ...demand.record.workspaces]) {
    const seat = scene.seat(controllerId);
    if (seat && isUsable(seat, demand, scene)) return seat;
  }
  return undefined;
}
