import type { Waiting } from '../../builds/lifecycle/builds.dto';
import type { Lane } from '../../queue/lane';
import { isUsable } from '../rules/is-usable';
import type { FleetSnapshot } from '../snapshot/fleet-snapshot';
import { lanesIn } from '../snapshot/lane-index';
import type { PlacementRequest } from '../snapshot/placement-request';
import type { PlacementTarget } from '../snapshot/placement-target';
import { Forecast, type ForecastSource } from './forecast';

const MOST_LISTED = 10;
/** Reasons to wait that only a person or a repair ends. */
const OPEN_ENDED = new Set(['held', 'job_disabled', 'paused', 'dispatch_paused', 'standby']);

export interface StartEstimate {
  /** The builds that should start before it, on controllers that it could use or in its concurrency group. */
  ahead: { ofTenant: number; ofOthers: number | null; next: { id: number; job: string }[] };
  start: { at: number; controller: string | null } | { unknown: string };
}

export interface CountingForecastSource extends ForecastSource {
  /** Counts the builds that wait in the lanes and were accepted before `beforeId`. */
  countQueued(lanes: Lane[], beforeId?: number): Promise<number>;
}

/**
 * Estimates when and where a waiting build starts. `request` is its lane, and `waiting` says why the lane's head can't
 * start now.
 */
export async function estimateStart(
  buildId: number,
  request: PlacementRequest,
  waiting: Waiting | null,
  snapshot: FleetSnapshot,
  source: CountingForecastSource,
): Promise<StartEstimate> {
  const began = snapshot.now;
  const usable = new Set<PlacementTarget>(snapshot.targets.filter((target) => isUsable(target, request, snapshot)));
  const sharesLaneOrGroup = (lane: Lane) =>
    lane.key === request.key || (lane.group && lane.group.key === request.group?.key);
  const competing = snapshot.classes.flatMap(({ buckets, targets }) =>
    targets.some((target) => usable.has(target)) ? lanesIn(buckets) : lanesIn(buckets).filter(sharesLaneOrGroup),
  );
  const forecast = new Forecast(snapshot, source);
  const ahead = { ofTenant: 0, ofOthers: 0, next: [] as StartEstimate['ahead']['next'] };
  const ends = { known: 0, guessed: 0, lastGuessed: false };
  const unlessGuessed = (start: StartEstimate['start']): StartEstimate['start'] =>
    ends.lastGuessed || (ends.guessed > 0 && ends.guessed >= ends.known)
      ? { unknown: 'it waits for builds of jobs that have yet to finish one, or that run far longer than usual' }
      : start;

  const openEnded = waiting !== null && OPEN_ENDED.has(waiting.reason);
  for await (const step of openEnded ? [] : forecast.steps()) {
    if ('ended' in step) {
      ends.lastGuessed = step.guessed;
      if (usable.has(snapshot.targetOf(step.ended.controllerId) as PlacementTarget))
        ends[step.guessed ? 'guessed' : 'known']++;
      continue;
    }
    const { request: other, target } = step.placed;
    if (other.head.id === buildId)
      return { ahead, start: unlessGuessed({ at: step.at, controller: target.controller.name }) };
    if (!usable.has(target) && !sharesLaneOrGroup(other)) continue;
    const own = other.tenant === request.tenant;
    ahead[own ? 'ofTenant' : 'ofOthers']++;
    if (own && ahead.next.length < MOST_LISTED) ahead.next.push({ id: other.head.id, job: other.job.name });
  }

  // The forecast didn't reach the build, so the estimate goes by its position among its own tenant's builds.
  const own = competing.filter(
    (lane) => lane.tenant === request.tenant && (sharesLaneOrGroup(lane) || !lane.job.disabled),
  );
  const higher = own.filter((lane) => lane.priority > request.priority && !sharesLaneOrGroup(lane));
  const level = own.filter((lane) => lane.priority === request.priority || sharesLaneOrGroup(lane));
  const ofTenant = (await source.countQueued(higher)) + (await source.countQueued(level, buildId));
  if (!forecast.cutShort || ahead.ofTenant === 0) {
    const unknown = forecast.cutShort
      ? 'too many builds are ahead of it'
      : (waiting?.message ?? 'its controllers are held up');
    const ofOthers = competing.some(({ tenant }) => tenant !== request.tenant) ? null : 0;
    return { ahead: { ofTenant, ofOthers, next: ahead.next }, start: { unknown } };
  }
  const scale = Math.max(1, ofTenant / ahead.ofTenant);
  ends.lastGuessed = false;
  return {
    ahead: { ofTenant, ofOthers: ahead.ofOthers > 0 ? null : 0, next: ahead.next },
    start: unlessGuessed({ at: Math.round(began + (snapshot.now - began) * scale), controller: null }),
  };
}

/** The milliseconds until that many builds, of the tenant or of any, have left the queue. Null if it can't be told. */
export async function timeToStart(
  builds: number,
  tenant: string | null,
  snapshot: FleetSnapshot,
  source: ForecastSource,
): Promise<number | null> {
  const began = snapshot.now;
  const forecast = new Forecast(snapshot, source);
  let [started, guessed] = [0, false];
  for await (const step of forecast.steps()) {
    if ('ended' in step) guessed = step.guessed;
    else if ((tenant ?? step.placed.request.tenant) === step.placed.request.tenant && ++started >= builds) break;
  }
  if (guessed || started === 0 || (started < builds && !forecast.cutShort)) return null;
  return ((snapshot.now - began) * builds) / started;
}
