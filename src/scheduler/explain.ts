import type { Waiting } from '../builds/builds.dto';
import { describeNeed, meets } from '../fleet/needs';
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
function refusalBy(filters: Filter[], demand: Demand, scene: Scene): Waiting | null {
  if (scene.seats.length === 0) return { reason: 'no_controller', message: 'no controller is registered' };
  const verdicts: Waiting[] = [];
  for (const seat of scene.seats) {
    if (!meetsNeeds(seat, demand)) continue;
    const verdict = verdictOf(seat, demand, scene, filters);
    if (!verdict) return null;
    verdicts.push(verdict);
  }
  const rankOf = ({ reason }: Waiting) => FILTERS.findIndex((filter) => filter.reason === reason);
  const named = verdicts.sort((a, b) => rankOf(b) - rankOf(a)).slice(0, MOST_NAMED);
  if (!named[0]) return { reason: 'no_match', message: unmet(scene.seats, demand) };
  const others = verdicts.length - named.length;
  const messages = [
    ...named.map(({ message }) => message),
    ...(others > 0 ? [`${others} more can't take it either`] : []),
  ];
  return { reason: named[0].reason, message: messages.join('; ') };
}

/** Why no registered controller could run the build, even if all were up and idle. Null if one could. */
export const explainMisfit = (demand: Demand, scene: Scene): Waiting | null => refusalBy(LASTING, demand, scene);

/** Why a build can't start now, by the same rules that place it. Null if it could. */
export function explainWait(demand: Demand, scene: Scene): Waiting | null {
  const gated = gateObjection(demand, scene);
  if (demand.job.disabled) return gated;
  return (gated && explainMisfit(demand, scene)) ?? gated ?? refusalBy(FILTERS, demand, scene);
}
