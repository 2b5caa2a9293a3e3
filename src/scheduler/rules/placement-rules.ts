import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { Filter, Gate, PlacementRequest, PlacementTarget, Score } from '../snapshot/placement-target';
import { BASIC_GATES } from './basic-gates';
import { freeSlotsFilter } from './filters/free-slots.filter';
import { jobCopyInUseFilter } from './filters/job-copy-in-use.filter';
import { longBuildLockFilter } from './filters/long-build-lock.filter';
import { reservedSlotsFilter } from './filters/reserved-slots.filter';
import { startRateFilter } from './filters/start-rate.filter';
import { stickyControllerFilter } from './filters/sticky-controller.filter';
import { versionSwitchFilter } from './filters/version-switch.filter';
import { workspaceWaitFilter } from './filters/workspace-wait.filter';
import { overtakenBuildGate } from './gates/overtaken-build.gate';
import { LOAD_INDEPENDENT_FILTERS } from './is-usable';
import { leastBusyScore } from './scores/least-busy.score';
import { leastContendedScore } from './scores/least-contended.score';
import { mostFreeSlotsScore } from './scores/most-free-slots.score';
import { noRecentFailureScore } from './scores/no-recent-failure.score';
import { notAboutToDrainScore } from './scores/not-about-to-drain.score';
import { warmWorkspaceScore } from './scores/warm-workspace.score';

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
export function gateObjection(lane: Lane, snapshot: FleetSnapshot): Waiting | null {
  for (const gate of GATES) {
    const message = gate.objection(lane, snapshot);
    if (message) return { reason: gate.reason, message };
  }
  return null;
}

export const gateBlocksTenant = (lane: Lane, snapshot: FleetSnapshot): boolean =>
  GATES.some((gate) => gate.blocksWholeTenant?.(lane, snapshot));

export const objectingFilter = (
  target: PlacementTarget,
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  filters = FILTERS,
): Filter | undefined => filters.find((filter) => filter.objection(target, request, snapshot));

export interface ScoredChoice {
  target: PlacementTarget;
  /** The scores that set it apart. */
  decidingScores: Score[];
}

/** The best of seats that are willing. Of equals the first wins. */
export function bestByScores(
  willing: PlacementTarget[],
  request: PlacementRequest,
  snapshot: FleetSnapshot,
): ScoredChoice | undefined {
  let best = willing;
  const decidingScores: Score[] = [];
  for (const score of SCORES) {
    if (best.length < 2) break;
    const values = best.map((target) => score.rate(target, request, snapshot));
    const highest = Math.max(...values);
    const leaders = best.filter((_, index) => values[index] === highest);
    if (leaders.length < best.length) decidingScores.push(score);
    best = leaders;
  }
  return best[0] && { target: best[0], decidingScores };
}
