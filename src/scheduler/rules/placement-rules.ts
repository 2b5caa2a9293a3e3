// Lists the rules in the order in which they apply: gates, then filters, then scores.
import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';
import { BASIC_GATES } from './basic-gates';
import { freeSlotsFilter } from './filters/free-slots.filter';
import { jobCopyInUseFilter } from './filters/job-copy-in-use.filter';
import { longBuildLockFilter } from './filters/long-build-lock.filter';
import { nodeBlockerFilter } from './filters/node-blocker.filter';
import { nodeSetUpFilter } from './filters/node-set-up.filter';
import { nodeThrottleFilter } from './filters/node-throttle.filter';
import { reservedSlotsFilter } from './filters/reserved-slots.filter';
import { startRateFilter } from './filters/start-rate.filter';
import { stickyControllerFilter } from './filters/sticky-controller.filter';
import { versionSwitchFilter } from './filters/version-switch.filter';
import { workspaceWaitFilter } from './filters/workspace-wait.filter';
import { overtakenBuildGate } from './gates/overtaken-build.gate';
import { resourceOrderGate } from './gates/resource-order.gate';
import { LOAD_INDEPENDENT_FILTERS } from './is-usable';
import type { Filter, Gate, Score } from './rule';
import { leastBusyScore } from './scores/least-busy.score';
import { leastContendedScore } from './scores/least-contended.score';
import { mostFreeSlotsScore } from './scores/most-free-slots.score';
import { noRecentFailureScore } from './scores/no-recent-failure.score';
import { notAboutToDrainScore } from './scores/not-about-to-drain.score';
import { warmWorkspaceScore } from './scores/warm-workspace.score';

const GATES: Gate[] = [...BASIC_GATES, overtakenBuildGate, resourceOrderGate];

/**
 * The later the filter that objects, the closer the controller came to taking the build, so explanations prefer its
 * reason. The filters after `freeSlotsFilter` leave a slot free on purpose.
 */
export const FILTERS: Filter[] = [
  ...LOAD_INDEPENDENT_FILTERS,
  nodeSetUpFilter,
  jobCopyInUseFilter,
  nodeBlockerFilter,
  nodeThrottleFilter,
  freeSlotsFilter,
  longBuildLockFilter,
  reservedSlotsFilter,
  versionSwitchFilter,
  stickyControllerFilter,
  workspaceWaitFilter,
  startRateFilter,
];

/** Each score decides among the controllers that the scores before it rated equal. */
const SCORES: Score[] = [
  noRecentFailureScore,
  notAboutToDrainScore,
  mostFreeSlotsScore,
  warmWorkspaceScore,
  leastContendedScore,
  leastBusyScore,
];

/** Why the build can't start on any controller, or null if it passes all gates. */
export function gateObjection(lane: Lane, snapshot: FleetSnapshot): Waiting | null {
  for (const gate of GATES) {
    const message = gate.objection(lane, snapshot);
    if (message) return { reason: gate.reason, message };
  }
  return null;
}

export const gateBlocksTenant = (lane: Lane, snapshot: FleetSnapshot): boolean =>
  GATES.some((gate) => gate.blocksWholeTenant?.(lane, snapshot));

/** The first filter that keeps the build off the controller. */
export const objectingFilter = (
  target: PlacementTarget,
  request: PlacementRequest,
  snapshot: FleetSnapshot,
  filters = FILTERS,
): Filter | undefined => filters.find((filter) => filter.objection(target, request, snapshot));

export interface ScoredChoice {
  target: PlacementTarget;
  /** The scores that set the controller apart from others. */
  decidingScores: Score[];
}

/** The best of the controllers that passed the filters. Among equals, the first wins. */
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
    const highestRated = best.filter((_, index) => values[index] === highest);
    if (highestRated.length < best.length) decidingScores.push(score);
    best = highestRated;
  }
  return best[0] && { target: best[0], decidingScores };
}
