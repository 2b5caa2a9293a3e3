import { orderRuleOf, waitsForOtherJobs } from '../../../jobs/versions/order-of-version';
import type { Lane } from '../../../queue/lane';
import { describeRelated, type RelatedJob } from '../../related-jobs/job-graph';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { slotsOf } from '../../snapshot/placement-request';
import { freeSlotsOf } from '../../snapshot/placement-target';
import { isAwaited, isStalled } from '../borrowed-slots';
import { usableTargetsOf } from '../is-usable';
import type { Gate } from '../rule';
import { startsLeftUnderCap } from './tenant-cap.gate';

/** By lane key, the objection to each lane that waits for other jobs. */
type Objections = Map<string, string | null>;

/** The objections settle in two or three passes, unless jobs block each other in a ring. */
const MOST_PASSES = 8;

/** Whether the lane's head may need the place of a build that only waits, and so can't start before that one's child. */
function needsPlaceOfParent(lane: Lane, snapshot: FleetSnapshot): boolean {
  if (isAwaited(lane, snapshot)) return false;
  if (startsLeftUnderCap(lane, snapshot) <= 0) return true;
  const targets = usableTargetsOf(lane, snapshot);
  return targets.length > 0 && targets.every((target) => isStalled(target) && freeSlotsOf(target) < slotsOf(lane));
}

/** As in Jenkins, a waiting build holds others back only if this gate lets it pass, so no two wait for each other. */
function objectionTo(lane: Lane, snapshot: FleetSnapshot, objections: Objections): string | null {
  const { relations, runningByJob, laneIndex } = snapshot;
  const related = relations.byVersion.get(lane.version.id) ?? [];
  const blocker = orderRuleOf(lane.version, 'blocker');
  const isLink = ({ as }: RelatedJob) => as === 'upstream' || as === 'downstream';
  const building = related.find((job) => (isLink(job) || !blocker?.perNode) && runningByJob.of(job.id).size > 0);
  if (building) return `it is blocked by ${describeRelated(building)}, which is building`;

  const waitsBehind = ({ group, head }: Lane) => group && group.key === lane.group?.key && head.id > lane.head.id;
  const mayStart = (other: Lane) =>
    !other.job.disabled &&
    !objections.get(other.key) &&
    !waitsBehind(other) &&
    !(isAwaited(lane, snapshot) && needsPlaceOfParent(other, snapshot));
  const waiting = related.find(
    (job) =>
      job.id !== lane.job.id &&
      (isLink(job) || blocker?.scansQueue) &&
      (relations.expected.has(job.id) || [...laneIndex.lanesOf(job.id)].some(mayStart)),
  );
  return waiting ? `it is blocked by ${describeRelated(waiting)}, which has a build waiting` : null;
}

/** The newest lane is judged first, so that of two which block each other the older starts. */
function objectionsOf(snapshot: FleetSnapshot): Objections {
  const lanes = [...snapshot.laneIndex.waitingForOtherJobs].sort((a, b) => b.head.id - a.head.id);
  const objections: Objections = new Map();
  for (let pass = 0, changed = true; changed && pass < MOST_PASSES; pass++) {
    changed = false;
    for (const lane of lanes) {
      const objection = objectionTo(lane, snapshot, objections);
      changed ||= Boolean(objection) !== Boolean(objections.get(lane.key));
      objections.set(lane.key, objection);
    }
  }
  return objections;
}

/** "Block build when upstream (or downstream) project is building", and the Build Blocker plugin. */
export const relatedJobGate: Gate = {
  reason: 'related_job',
  objection(lane, snapshot) {
    if (!waitsForOtherJobs(lane.version)) return null;
    const objections = (snapshot.relatedJobObjections ??= objectionsOf(snapshot));
    const known = objections.get(lane.key);
    return known === undefined ? objectionTo(lane, snapshot, objections) : known;
  },
};
