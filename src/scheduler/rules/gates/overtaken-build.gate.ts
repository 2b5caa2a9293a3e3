import { isSerial } from '../../../jobs/job.entity';
import type { Lane } from '../../../queue/lane';
import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { type Gate, hasAged, slotsOf, type SlotUsage } from '../../snapshot/placement-target';
import { waitsOnlyForController } from '../basic-gates';
import { isUsable } from '../is-usable';
import { startsLeftUnderCap } from './tenant-cap.gate';

/** Only the first few are looked at, as this is asked for each of a tenant's lanes. */
const MOST_CANDIDATES = 20;

function lastStartOf(subject: string | number, { targets }: FleetSnapshot): SlotUsage | undefined {
  let last: SlotUsage | undefined;
  for (const { running, past } of targets)
    for (const usage of [...past, ...running])
      if ((usage.tenant === subject || usage.jobId === subject) && usage.placedAt >= (last?.placedAt ?? 0))
        last = usage;
  return last;
}

const seatsFor = (lane: Lane, snapshot: FleetSnapshot) =>
  snapshot.targets.filter((target) =>
    isUsable(target, snapshot.requestFor(lane, { meanMs: lane.meanMs, workspaces: [] }), snapshot),
  );

/** The build of the tenant or job that has waited its `ageing`, and was overtaken by the last that started. */
function overtakenOf(subject: string | number, snapshot: FleetSnapshot): Lane | undefined {
  const lanes = snapshot.lanesOf(subject);
  const last = lanes.length > 1 && lastStartOf(subject, snapshot);
  if (!last) return undefined;
  const isOvertaken = (lane: Lane) =>
    (last.buildId > lane.head.id || last.priority < lane.priority) &&
    hasAged(lane.head.since, snapshot.policyOf(lane).ageing, Math.max(1, last.priority - lane.priority), snapshot.now);
  return lanes
    .filter(isOvertaken)
    .slice(0, MOST_CANDIDATES)
    .find((lane) => waitsOnlyForController(lane, snapshot) && seatsFor(lane, snapshot).length > 0);
}

/**
 * A build that needs a busy controller, and a place under its tenant's cap or its job's one turn, may never find both free
 * at once. So the last place is kept for it, and lent only to a build that should end in time.
 */
export const overtakenBuildGate: Gate = {
  reason: 'making_way',
  objection(lane, snapshot) {
    const subject = startsLeftUnderCap(lane, snapshot) === 1 ? lane.tenant : isSerial(lane.version) && lane.job.id;
    const other = subject && snapshot.memoizeOvertaken(subject, () => overtakenOf(subject, snapshot));
    if (!other || other.classKey === lane.classKey) return null;
    const end = expectedEnd({ placedAt: snapshot.now, meanMs: lane.meanMs }, snapshot.now);
    const rooms = seatsFor(other, snapshot).map((target) => expectedFreeSlots(target, slotsOf(other), snapshot.now));
    if (!end.guessed && rooms.every(({ at, guessed }) => !guessed && end.at <= at)) return null;
    const place = subject === lane.tenant ? "the last place under its tenant's cap" : "its job's next turn";
    return `${place} is kept for build ${other.head.id}, which has been overtaken`;
  },
};
