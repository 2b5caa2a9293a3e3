import type { Waiting } from '../../builds/lifecycle/builds.dto';
import { adviceForUnservedTenant } from '../../fleet/controllers/controller.entity';
import { describeNeed, meetsNeed } from '../../fleet/capabilities/needs';
import type { PotentialController } from '../../fleet/controllers/controller-provisioner';
import { servesTenantFilter } from '../rules/filters/serves-tenant.filter';
import type { PlacementRequest, Filter, PlacementTarget } from '../snapshot/placement-target';
import { FILTERS, gateObjection, objectingFilter } from '../rules/placement-rules';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { PERMANENT_FILTERS, meetsNeeds } from '../rules/is-usable';

const MOST_NAMED = 3;

/** What one controller says to a build. Null if it would take it. */
export function controllerObjection(
  seat: PlacementTarget,
  demand: PlacementRequest,
  scene: FleetSnapshot,
  filters = FILTERS,
): Waiting | null {
  const { name, capabilities } = seat.controller;
  const lacking = demand.needs.filter((need) => !meetsNeed(capabilities, need));
  if (lacking.length > 0)
    return { reason: 'no_match', message: `${name} lacks ${lacking.map(describeNeed).join(' and ')}` };
  const filter = objectingFilter(seat, demand, scene, filters);
  return filter ? { reason: filter.reason, message: `${name} ${filter.objection(seat, demand, scene)}` } : null;
}

function unmet(seats: PlacementTarget[], { needs }: PlacementRequest): string {
  const lacking = needs.filter((need) => !seats.some(({ controller }) => meetsNeed(controller.capabilities, need)));
  if (lacking.length > 0) return `no controller has ${lacking.map(describeNeed).join(' or ')}`;
  return `no controller has ${needs.map(describeNeed).join(' and ')} together`;
}

/** Null if any controller is willing. Otherwise the one that came closest to taking the build gives the reason. */
function refusalBy(
  filters: Filter[],
  demand: PlacementRequest,
  scene: FleetSnapshot,
  seats = scene.targets,
): Waiting | null {
  if (seats.length === 0) return { reason: 'no_controller', message: 'no controller is registered' };
  const verdicts: Waiting[] = [];
  const fitting = seats.filter((seat) => meetsNeeds(seat, demand));
  for (const seat of fitting) {
    const verdict = controllerObjection(seat, demand, scene, filters);
    if (!verdict) return null;
    verdicts.push(verdict);
  }
  const rankOf = ({ reason }: Waiting) => FILTERS.findIndex((filter) => filter.reason === reason);
  const named = verdicts.sort((a, b) => rankOf(b) - rankOf(a)).slice(0, MOST_NAMED);
  if (!named[0]) return { reason: 'no_match', message: unmet(seats, demand) };
  const others = verdicts.length - named.length;
  const messages = [
    ...named.map(({ message }) => message),
    ...(others > 0 ? [`${others} more can't take it either`] : []),
  ];
  if (named[0].reason === servesTenantFilter.reason) {
    const refusing = fitting.map(({ controller }) => controller);
    messages.push(`an operator ${adviceForUnservedTenant(refusing, demand.tenant)}`);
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
export const explainNoFit = (demand: PlacementRequest, scene: FleetSnapshot): Waiting | null =>
  refusalBy(PERMANENT_FILTERS, demand, scene, [...scene.targets, ...scene.prospects.map(seatOf)]);

/** What the pools do about a build that every controller refuses. */
function withPools(refusal: Waiting, demand: PlacementRequest, scene: FleetSnapshot): Waiting {
  const willing = scene.prospects.filter((prospect) => !controllerObjection(seatOf(prospect), demand, scene));
  const coming = willing.find((prospect) => prospect.coming && !prospect.obstacle);
  const failing = willing.find(({ obstacle }) => obstacle);
  const rest = refusalBy(PERMANENT_FILTERS, demand, scene) ? '' : `; ${refusal.message}`;
  if (coming)
    return {
      reason: 'controller_starting',
      message: `a controller is starting for it in the pool ${coming.pool}${rest}`,
    };
  if (failing) return { reason: 'pool_failing', message: `the pool ${failing.pool} ${failing.obstacle}${rest}` };
  return explainNoFit(demand, scene) ?? refusal;
}

/** Why a build can't start now, by the same rules that place it. Null if it could. */
export function explainWait(demand: PlacementRequest, scene: FleetSnapshot): Waiting | null {
  const gated = gateObjection(demand, scene);
  if (demand.job.disabled) return gated;
  if (gated) return explainNoFit(demand, scene) ?? gated;
  const refusal = refusalBy(FILTERS, demand, scene);
  return refusal && scene.prospects.length > 0 ? withPools(refusal, demand, scene) : refusal;
}
