import type { Waiting } from '../builds/builds.dto';
import { servingCure } from '../fleet/controller.entity';
import { describeNeed, meets } from '../fleet/needs';
import type { Prospect } from '../fleet/nursery';
import { tenants } from './filters/tenants';
import type { Demand, Filter, Seat } from './placement';
import { FILTERS, gateObjection, objector } from './policy';
import type { Scene } from './scene';
import { LASTING, meetsNeeds } from './usable';

const MOST_NAMED = 3;

/** What one controller says to a build. Null if it would take it. */
export function verdictOf(seat: Seat, demand: Demand, scene: Scene, filters = FILTERS): Waiting | null {
  const { name, capabilities } = seat.controller;
  const lacking = demand.needs.filter((need) => !meets(capabilities, need));
  if (lacking.length > 0)
    return { reason: 'no_match', message: `${name} lacks ${lacking.map(describeNeed).join(' and ')}` };
  const filter = objector(seat, demand, scene, filters);
  return filter ? { reason: filter.reason, message: `${name} ${filter.objection(seat, demand, scene)}` } : null;
}

function unmet(seats: Seat[], { needs }: Demand): string {
  const lacking = needs.filter((need) => !seats.some(({ controller }) => meets(controller.capabilities, need)));
  if (lacking.length > 0) return `no controller has ${lacking.map(describeNeed).join(' or ')}`;
  return `no controller has ${needs.map(describeNeed).join(' and ')} together`;
}

/** Null if any controller is willing. Otherwise the one that came closest to taking the build gives the reason. */
function refusalBy(filters: Filter[], demand: Demand, scene: Scene, seats = scene.seats): Waiting | null {
  if (seats.length === 0) return { reason: 'no_controller', message: 'no controller is registered' };
  const verdicts: Waiting[] = [];
  const fitting = seats.filter((seat) => meetsNeeds(seat, demand));
  for (const seat of fitting) {
    const verdict = verdictOf(seat, demand, scene, filters);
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
  if (named[0].reason === tenants.reason) {
    const refusing = fitting.map(({ controller }) => controller);
    messages.push(`an operator ${servingCure(refusing, demand.tenant)}`);
  }
  return { reason: named[0].reason, message: messages.join('; ') };
}

const seatOf = ({ controller }: Prospect): Seat => ({ controller, occupants: [], past: [], reservation: null });

/** Why no controller could run the build, even if all were up and idle and every pool had one. Null if one could. */
export const explainMisfit = (demand: Demand, scene: Scene): Waiting | null =>
  refusalBy(LASTING, demand, scene, [...scene.seats, ...scene.prospects.map(seatOf)]);

/** What the pools do about a build that every controller refuses. */
function withPools(refusal: Waiting, demand: Demand, scene: Scene): Waiting {
  const willing = scene.prospects.filter((prospect) => !verdictOf(seatOf(prospect), demand, scene));
  const coming = willing.find((prospect) => prospect.coming && !prospect.obstacle);
  const failing = willing.find(({ obstacle }) => obstacle);
  const rest = refusalBy(LASTING, demand, scene) ? '' : `; ${refusal.message}`;
  if (coming)
    return {
      reason: 'controller_starting',
      message: `a controller is starting for it in the pool ${coming.pool}${rest}`,
    };
  if (failing) return { reason: 'pool_failing', message: `the pool ${failing.pool} ${failing.obstacle}${rest}` };
  return explainMisfit(demand, scene) ?? refusal;
}

/** Why a build can't start now, by the same rules that place it. Null if it could. */
export function explainWait(demand: Demand, scene: Scene): Waiting | null {
  const gated = gateObjection(demand, scene);
  if (demand.job.disabled) return gated;
  if (gated) return explainMisfit(demand, scene) ?? gated;
  const refusal = refusalBy(FILTERS, demand, scene);
  return refusal && scene.prospects.length > 0 ? withPools(refusal, demand, scene) : refusal;
}
