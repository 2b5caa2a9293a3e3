import type { Waiting } from '../builds/builds.dto';
import type { Lane } from '../queue/lane';
import { workspaceWaitFilter } from './filters/awaiting-workspace';
import { jobCopyInUseFilter } from './filters/copy-in-use';
import { freeSlotsFilter } from './filters/free-slots';
import { longBuildLockFilter } from './filters/locked';
import { reservedSlotsFilter } from './filters/reserved';
import { startRateFilter } from './filters/start-rate';
import { stickyControllerFilter } from './filters/sticky';
import { versionSwitchFilter } from './filters/yielding-copy';
import { overtakenBuildGate } from './gates/last-place';
import { BASIC_GATES } from './gates/own';
import type { PlacementRequest, Filter, Gate, Score, PlacementTarget } from './placement';
import type { FleetSnapshot } from './scene';
import { leastBusyScore } from './scores/idleness';
import { mostFreeSlotsScore } from './scores/room';
import { notAboutToDrainScore } from './scores/staying';
import { noRecentFailureScore } from './scores/untroubled';
import { leastContendedScore } from './scores/unwanted';
import { warmWorkspaceScore } from './scores/warm';
import { LOAD_INDEPENDENT_FILTERS } from './usable';

const GATES: Gate[] = [...BASIC_GATES, overtakenBuildGate];

/** A controller that a later one objects to came closer to taking the build. Those after `freeSlots` leave a slot free. */
export const FILTERS: Filter[] = [
  ...LOAD_INDEPENDENT_FILTERS,
  jobCopyInUseFilter,
  freeSlotsFilter,
  longBuildLockFilter,
  reservedSlotsFilter,
  versionSwitchFilter,
  stickyControllerFilter,
  workspaceWaitFilter,
  startRateFilter,
];

/** Each decides among those that the ones before it left equal. */
const SCORES: Score[] = [
  noRecentFailureScore,
  notAboutToDrainScore,
  mostFreeSlotsScore,
  warmWorkspaceScore,
  leastContendedScore,
  leastBusyScore,
];

/** What keeps the build from starting anywhere at all. */
export function gateObjection(lane: Lane, scene: FleetSnapshot): Waiting | null {
  for (const gate of GATES) {
    const message = gate.objection(lane, scene);
    if (message) return { reason: gate.reason, message };
  }
  return null;
}

export const gateBlocksTenant = (lane: Lane, scene: FleetSnapshot): boolean =>
  GATES.some((gate) => gate.blocksWholeTenant?.(lane, scene));

export const objectingFilter = (
  seat: PlacementTarget,
  demand: PlacementRequest,
  scene: FleetSnapshot,
  filters = FILTERS,
): Filter | undefined => filters.find((filter) => filter.objection(seat, demand, scene));

export interface ScoredChoice {
  target: PlacementTarget;
  /** The scores that set it apart. */
  decidingScores: Score[];
}

/** The best of seats that are willing. Of equals the first wins. */
export function bestByScores(
  willing: PlacementTarget[],
  demand: PlacementRequest,
  scene: FleetSnapshot,
): ScoredChoice | undefined {
  let best = willing;
  const merits: Score[] = [];
  for (const score of SCORES) {
    if (best.length < 2) break;
    const values = best.map((seat) => score.rate(seat, demand, scene));
    const highest = Math.max(...values);
    const leaders = best.filter((_, index) => values[index] === highest);
    if (leaders.length < best.length) merits.push(score);
    best = leaders;
  }
  return best[0] && { target: best[0], decidingScores: merits };
}
