import { concurrencyGroupOf } from '../rules/gates/concurrency-group.gate';
import { isLongBuild } from '../snapshot/long-build-locks';
import {
  type PlacementRequest,
  type RunningAttempt,
  type PlacementTarget,
  slotsOf,
} from '../snapshot/placement-target';
import { bestByScores, type ScoredChoice } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { warmWorkspaceScore } from '../rules/scores/warm-workspace.score';
import { homeTargetOf, isWarm, workspaceNumberOn } from '../rules/workspace-affinity';

export interface Placement {
  request: PlacementRequest;
  target: PlacementTarget;
  attempt: RunningAttempt;
  warm: boolean;
  /** Why it went there. */
  explanation: string;
}

function meritsOf(
  { target: seat, decidingScores: merits }: ScoredChoice,
  rivals: number,
  demand: PlacementRequest,
  scene: FleetSnapshot,
): string[] {
  if (demand.policy.affinity === 'stick' && homeTargetOf(demand, scene) === seat) return ['is where the job sticks'];
  if (seat.reservation?.buildId === demand.head.id) return [`had gathered ${slotsOf(demand)} slots for it`];
  if (merits.length > 0) return merits.map(({ explanation: words }) => words);
  if (rivals > 0) return [`was the first of ${rivals + 1} equal controllers`];
  return [
    'was the only controller that could take it',
    ...(isWarm(seat, demand) ? [warmWorkspaceScore.explanation] : []),
  ];
}

/** Seats the build on the best of the willing. `aged` says that its wait gave it the turn. */
export function assignController(
  willing: PlacementTarget[],
  demand: PlacementRequest,
  scene: FleetSnapshot,
  aged: boolean,
): Placement | undefined {
  const choice = bestByScores(willing, demand, scene);
  if (!choice) return undefined;
  const { target: seat } = choice;
  const { head, job, version, tenant, priority, stats: record } = demand;
  const locks = isLongBuild(demand) && scene.locks.allows(seat);
  const words = [
    `${seat.controller.name} ${meritsOf(choice, willing.length - 1, demand, scene).join(' and ')}`,
    ...(locks ? ['the build is long, so it locks the controller'] : []),
    ...(isLongBuild(demand) && !locks
      ? ["the build is long, but a lock would take more than the fleet's lockShare"]
      : []),
    ...(aged ? ['it had waited long enough to go before a higher priority'] : []),
  ].join('; ');
  const occupant: RunningAttempt = {
    buildId: head.id,
    controllerId: seat.controller.id,
    tenant,
    priority,
    slots: slotsOf(demand),
    placedAt: scene.now,
    jobId: job.id,
    job: job.name,
    versionId: version.id,
    workspace: workspaceNumberOn(seat, demand),
    group: concurrencyGroupOf(demand),
    locks,
    starting: true,
    readsCopy: true,
    meanMs: record.meanMs,
  };
  const placement = {
    request: demand,
    target: seat,
    attempt: occupant,
    warm: isWarm(seat, demand),
    explanation: words,
  };
  scene.addAttempt(occupant);
  return placement;
}
