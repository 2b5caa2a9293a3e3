// Says why a build waits, by the same rules that place it.
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { describeNeed, meetsNeed } from '../../fleet/capabilities/needs';
import type { PotentialController } from '../../fleet/controllers/controller-provisioner';
import { adviceForUnservedTenant } from '../../fleet/controllers/controller.entity';
import { servesTenantFilter } from '../rules/filters/serves-tenant.filter';
import { meetsNeeds, PERMANENT_FILTERS } from '../rules/is-usable';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { Filter } from '../rules/rule';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';

const MOST_NAMED = 3;

/** Why one controller would not take the build. Null if it would. */
export function controllerObjection(
  target: PlacementTarget,
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  filters = FILTERS,
): Waiting | null {
  const { name, capabilities } = target.controller;
  const lacking = request.needs.filter((need) => !meetsNeed(capabilities, need));
  if (lacking.length > 0)
    return { reason: 'no_match', message: `${name} lacks ${lacking.map(describeNeed).join(' and ')}` };
  const filter = objectingFilter(target, request, snapshot, filters);
  return filter ? { reason: filter.reason, message: `${name} ${filter.objection(target, request, snapshot)}` } : null;
}

function unmetNeeds(targets: PlacementTarget[], { needs }: PlacementRequest): string {
  const lacking = needs.filter((need) => !targets.some(({ controller }) => meetsNeed(controller.capabilities, need)));
  if (lacking.length > 0) return `no controller has ${lacking.map(describeNeed).join(' or ')}`;
  return `no controller has ${needs.map(describeNeed).join(' and ')} together`;
}

/**
 * Null if any controller would take the build. Otherwise the controller that came closest to taking it gives the
 * reason.
 */
function objectionOfAll(
  filters: Filter[],
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  targets = snapshot.targets,
): Waiting | null {
  if (targets.length === 0) return { reason: 'no_controller', message: 'no controller is registered' };
  const objections: Waiting[] = [];
  const fitting = targets.filter((target) => meetsNeeds(target, request));
  for (const target of fitting) {
    const objection = controllerObjection(target, request, snapshot, filters);
    if (!objection) return null;
    objections.push(objection);
  }
  const closenessOf = ({ reason }: Waiting) => FILTERS.findIndex((filter) => filter.reason === reason);
  const named = objections.sort((a, b) => closenessOf(b) - closenessOf(a)).slice(0, MOST_NAMED);
  if (!named[0]) return { reason: 'no_match', message: unmetNeeds(targets, request) };
  const others = objections.length - named.length;
  const messages = [
    ...named.map(({ message }) => message),
    ...(others > 0 ? [`${others} more can't take it either`] : []),
  ];
  if (named[0].reason === servesTenantFilter.reason) {
    const refusing = fitting.map(({ controller }) => controller);
    messages.push(`an operator ${adviceForUnservedTenant(refusing, request.tenant)}`);
  }
  return { reason: named[0].reason, message: messages.join('; ') };
}

const idleTargetOf = ({ controller }: PotentialController): PlacementTarget => ({
  controller,
  running: [],
  past: [],
  reservation: null,
});

/**
 * Why no controller could run the build, even if all were up and idle and every pool had started a pod. Null if any
 * could.
 */
export const explainNoFit = (request: PlacementRequest, snapshot: FleetSnapshot): Waiting | null =>
  objectionOfAll(PERMANENT_FILTERS, request, snapshot, [
    ...snapshot.targets,
    ...snapshot.potentialControllers.map(idleTargetOf),
  ]);

/** Adds what the pools are doing about a build that every controller refuses. */
function withPools(refusal: Waiting, request: PlacementRequest, snapshot: FleetSnapshot): Waiting {
  const willing = snapshot.potentialControllers.filter(
    (potential) => !controllerObjection(idleTargetOf(potential), request, snapshot),
  );
  const coming = willing.find((potential) => potential.coming && !potential.obstacle);
  const failing = willing.find(({ obstacle }) => obstacle);
  const rest = objectionOfAll(PERMANENT_FILTERS, request, snapshot) ? '' : `; ${refusal.message}`;
  if (coming)
    return {
      reason: 'controller_starting',
      message: `a controller is starting for it in the pool ${coming.pool}${rest}`,
    };
  if (failing) return { reason: 'pool_failing', message: `the pool ${failing.pool} ${failing.obstacle}${rest}` };
  return explainNoFit(request, snapshot) ?? refusal;
}

/** Why the build can't start now. Null if it could. */
export function explainWait(request: PlacementRequest, snapshot: FleetSnapshot): Waiting | null {
  const gated = gateObjection(request, snapshot);
  if (request.job.disabled) return gated;
  if (gated) return explainNoFit(request, snapshot) ?? gated;
  const refusal = objectionOfAll(FILTERS, request, snapshot);
  return refusal && snapshot.potentialControllers.length > 0 ? withPools(refusal, request, snapshot) : refusal;
}
