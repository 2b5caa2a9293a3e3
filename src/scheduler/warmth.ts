import type { Demand, Seat } from './placement';
import type { Scene } from './scene';
import { isUsable } from './usable';

/** The directory that Jenkins would give the build: 1 for the job's own, 2 for `@2`, and so on. */
export function workspaceOn({ occupants }: Seat, { job }: Demand): number {
  let workspace = 1;
  while (occupants.some((other) => other.jobId === job.id && other.workspace === workspace)) workspace++;
  return workspace;
}

export function isWarm(seat: Seat, demand: Demand): boolean {
  const known = demand.record.workspaces.find(({ controllerId }) => controllerId === seat.controller.id);
  return known !== undefined && workspaceOn(seat, demand) <= known.count;
}

/** The usable controller that runs the job, or else the one that had it last. */
export function homeOf(demand: Demand, scene: Scene): Seat | undefined {
  for (const { controllerId } of [...[...scene.byJob.of(demand.job.id)].reverse(), ...demand.record.workspaces]) {
    const seat = scene.seat(controllerId);
    if (seat && isUsable(seat, demand, scene)) return seat;
  }
  return undefined;
}
