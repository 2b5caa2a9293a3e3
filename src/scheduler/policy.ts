import type { Waiting } from '../builds/builds.dto';
import type { Lane } from '../queue/lane';
import { awaitingWorkspace } from './filters/awaiting-workspace';
import { copyInUse } from './filters/copy-in-use';
import { freeSlots } from './filters/free-slots';
import { locked } from './filters/locked';
import { reserved } from './filters/reserved';
import { startRate } from './filters/start-rate';
import { sticky } from './filters/sticky';
import { yieldingCopy } from './filters/yielding-copy';
import { lastPlace } from './gates/last-place';
import { OWN_GATES } from './gates/own';
import type { Demand, Filter, Gate, Score, Seat } from './placement';
import type { Scene } from './scene';
import { idleness } from './scores/idleness';
import { room } from './scores/room';
import { staying } from './scores/staying';
import { untroubled } from './scores/untroubled';
import { unwanted } from './scores/unwanted';
import { warm } from './scores/warm';
import { STANDING } from './usable';

const GATES: Gate[] = [...OWN_GATES, lastPlace];

/** A controller that a later one objects to came closer to taking the build. Those after `freeSlots` leave a slot free. */
export const FILTERS: Filter[] = [
  ...STANDING,
  copyInUse,
  freeSlots,
  locked,
  reserved,
  yieldingCopy,
  sticky,
  awaitingWorkspace,
  startRate,
];

/** Each decides among those that the ones before it left equal. */
const SCORES: Score[] = [untroubled, staying, room, warm, unwanted, idleness];

/** What keeps the build from starting anywhere at all. */
export function gateObjection(lane: Lane, scene: Scene): Waiting | null {
  for (const gate of GATES) {
    const message = gate.objection(lane, scene);
    if (message) return { reason: gate.reason, message };
  }
  return null;
}

export const holdsTenant = (lane: Lane, scene: Scene): boolean => GATES.some((gate) => gate.toAll?.(lane, scene));

export const objector = (seat: Seat, demand: Demand, scene: Scene, filters = FILTERS): Filter | undefined =>
  filters.find((filter) => filter.objection(seat, demand, scene));

export interface Choice {
  seat: Seat;
  /** The scores that set it apart. */
  merits: Score[];
}

/** The best of seats that are willing. Of equals the first wins. */
export function bestOf(willing: Seat[], demand: Demand, scene: Scene): Choice | undefined {
  let best = willing;
  const merits: Score[] = [];
  for (const score of SCORES) {
    if (best.length < 2) break;
    const values = best.map((seat) => score.of(seat, demand, scene));
    const highest = Math.max(...values);
    const leaders = best.filter((_, index) => values[index] === highest);
    if (leaders.length < best.length) merits.push(score);
    best = leaders;
  }
  return best[0] && { seat: best[0], merits };
}
