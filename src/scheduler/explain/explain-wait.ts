import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { describeNeed, meetsNeed } from '../../fleet/capabilities/needs';
import type { PotentialController } from '../../fleet/controllers/controller-provisioner';
import { adviceForUnservedTenant } from '../../fleet/controllers/controller.entity';
import { servesTenantFilter } from '../rules/filters/serves-tenant.filter';
import { meetsNeeds, PERMANENT_FILTERS } from '../rules/is-usable';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Filter, PlacementRequest, PlacementTarget } from '../snapshot/placement-target';

const MOST_NAMED = 3;

/** What one controller says to a build. Null if it would take it. */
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

function unmet(targets: PlacementTarget[], { needs }: PlacementRequest): string {
  const lacking = needs.filter((need) => !targets.some(({ controller }) => meetsNeed(controller.capabilities, need)));
  if (lacking.length > 0) return `no controller has ${lacking.map(describeNeed).join(' or ')}`;
  return `no controller has ${needs.map(describeNeed).join(' and ')} together`;
}

/** Null if any controller is willing. Otherwise the one that came closest to taking the build gives the reason. */
function refusalBy(
  filters: Filter[],
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  targets = snapshot.targets,
): Waiting | null {
  if (targets.length === 0) return { reason: 'no_controller', message: 'no controller is registered' };
  const verdicts: Waiting[] = [];
  const fitting = targets.filter((target) => meetsNeeds(target, request));
  for (const target of fitting) {
    const verdict = controllerObjection(target, request, snapshot, filters);
    if (!verdict) return null;
    verdicts.push(verdict);
  }
  const rankOf = ({ reason }: Waiting) => FILTERS.findIndex((filter) => filter.reason === reason);
  const named = verdicts.sort((a, b) => rankOf(b) - rankOf(a)).slice(0, MOST_NAMED);
  if (!named[0]) return { reason: 'no_match', message: unmet(targets, request) };
  const others = verdicts.length - named.length;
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

const seatOf = ({ controller }: PotentialController): PlacementTarget => ({
  controller,
  running: [],
  past: [],
  reservation: null,
});

/** Why no controller could run the build, even if all were up and idle and every pool had one. Null if one could. */
export const explainNoFit = (request: PlacementRequest, snapshot: FleetSnapshot): Waiting | null =>
  refusalBy(PERMANENT_FILTERS, request, snapshot, [...snapshot.targets, ...snapshot.prospects.map(seatOf)]);

/** What the pools do about a build that every controller refuses. */
function withPools(refusal: Waiting, request: PlacementRequest, snapshot: FleetSnapshot): Waiting {
  const willing = snapshot.prospects.filter((prospect) => !controllerObjection(seatOf(prospect), request, snapshot));
  const coming = willing.find((prospect) => prospect.coming && !prospect.obstacle);
  const failing = willing.find(({ obstacle }) => obstacle);
  const rest = refusalBy(PERMANENT_FILTERS, request, snapshot) ? '' : `; ${refusal.message}`;
  if (coming)
    return {
      reason: 'controller_starting',
      message: `a controller is starting for it in the pool ${coming.pool}${rest}`,
    };
  if (failing) return { reason: 'pool_failing', message: `the pool ${failing.pool} ${failing.obstacle}${rest}` };
  return explainNoFit(request, snapshot) ?? refusal;
}

/** Why a build can't start now, by the same rules that place it. Null if it could. */
export function explainWait(request: PlacementRequest, snapshot: FleetSnapshot): Waiting | null {
  const gated = gateObjection(request, snapshot);
  if (request.job.disabled) return gated;
  if (gated) return explainNoFit(request, snapshot) ?? gated;
  const refusal = refusalBy(FILTERS, request, snapshot);
  return refusal && snapshot.prospects.length > 0 ? withPools(refusal, request, snapshot) : refusal;
}
