import { orderRuleOf } from '../../jobs/versions/order-of-version';
import { concurrencyGroupOf } from '../rules/gates/concurrency-group.gate';
import { resourcesFor } from '../rules/gates/resources.gate';
import { bestByScores, type ScoredChoice } from '../rules/placement-rules';
import { warmWorkspaceScore } from '../rules/scores/warm-workspace.score';
import { homeTargetOf, isWarm, workspaceNumberOn } from '../rules/workspace-affinity';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { isLongBuild } from '../snapshot/long-build-locks';
import { type PlacementRequest, slotsOf } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';
import type { RunningAttempt } from '../snapshot/slot-usage';

/** A round's decision to start a build on a controller. */
export interface Placement {
  request: PlacementRequest;
  target: PlacementTarget;
  attempt: RunningAttempt;
  warm: boolean;
  /** The lockable resources that it gets. */
  resources: string[];
  /** Why the controller was chosen, as the API shows it. */
  explanation: string;
}

function reasonsFor(
  { target, decidingScores }: ScoredChoice,
  otherWilling: number,
  request: PlacementRequest,
  snapshot: FleetSnapshot,
): string[] {
  if (request.policy.affinity === 'stick' && homeTargetOf(request, snapshot) === target)
    return ['is where the job sticks'];
  if (target.reservation?.buildId === request.head.id) return [`had gathered ${slotsOf(request)} slots for it`];
  if (decidingScores.length > 0) return decidingScores.map(({ explanation }) => explanation);
  if (otherWilling > 0) return [`was the first of ${otherWilling + 1} equal controllers`];
  return [
    'was the only controller that could take it',
    ...(isWarm(target, request) ? [warmWorkspaceScore.explanation] : []),
  ];
}

/**
 * Chooses the best of the controllers that passed the filters (`willing`), and adds the new attempt to the snapshot.
 * `aged` says that the build has waited long enough to go before a higher priority.
 */
export function assignController(
  willing: PlacementTarget[],
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  aged: boolean,
): Placement | undefined {
  const choice = bestByScores(willing, request, snapshot);
  if (!choice) return undefined;
  const { target } = choice;
  const { head, job, version, tenant, priority, stats } = request;
  const locks = isLongBuild(request) && snapshot.locks.allows(target);
  const explanation = [
    `${target.controller.name} ${reasonsFor(choice, willing.length - 1, request, snapshot).join(' and ')}`,
    ...(locks ? ['the build is long, so it locks the controller'] : []),
    ...(isLongBuild(request) && !locks
      ? ["the build is long, but a lock would take more than the fleet's lockShare"]
      : []),
    ...(aged ? ['it had waited long enough to go before a higher priority'] : []),
  ].join('; ');
  const attempt: RunningAttempt = {
    buildId: head.id,
    controllerId: target.controller.id,
    tenant,
    priority,
    slots: slotsOf(request),
    placedAt: snapshot.now,
    jobId: job.id,
    job: job.name,
    versionId: version.id,
    workspace: workspaceNumberOn(target, request),
    group: concurrencyGroupOf(request),
    throttle: orderRuleOf(version, 'throttle'),
    locks,
    idleExecutors: null,
    starting: true,
    readsCopy: true,
    meanMs: stats.meanMs,
  };
  const resources = resourcesFor(request, snapshot);
  const placement = { request, target, attempt, warm: isWarm(target, request), resources, explanation };
  if (resources.length > 0) snapshot.lockTableOf(tenant).take(resources, { buildId: head.id, job: job.name });
  snapshot.addAttempt(attempt);
  return placement;
}
