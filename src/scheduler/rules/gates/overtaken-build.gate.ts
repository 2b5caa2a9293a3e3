import { isSerial } from '../../../jobs/versions/order-of-version';
import type { Lane } from '../../../queue/lane';
import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { slotsOf } from '../../snapshot/placement-request';
import type { SlotUsage } from '../../snapshot/slot-usage';
import { waitsOnlyForController } from '../basic-gates';
import { isAwaited } from '../borrowed-slots';
import { usableTargetsOf } from '../is-usable';
import { hasAged } from '../priority-ageing';
import type { Gate } from '../rule';
import { startsLeftUnderCap } from './tenant-cap.gate';

/** Only this many overtaken lanes are looked at, as the gate runs for each of a tenant's lanes. */
const MOST_CANDIDATES = 20;

function lastStartOf(subject: string | number, { targets }: FleetSnapshot): SlotUsage | undefined {
  let last: SlotUsage | undefined;
  for (const { running, past } of targets)
    for (const usage of [...past, ...running])
      if ((usage.tenant === subject || usage.jobId === subject) && usage.placedAt >= (last?.placedAt ?? 0))
        last = usage;
  return last;
}

/** The lane of the tenant or job whose head has waited its `ageing`, and was overtaken by the build that started last. */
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
    .find((lane) => waitsOnlyForController(lane, snapshot) && usableTargetsOf(lane, snapshot).length > 0);
}

/**
 * Keeps a build from starving. A build that needs a busy controller, and also the last start under its tenant's cap or
 * the turn of its serial job, may never find both free at once. So once it has been overtaken, that start is kept for
 * it, and is lent only to a build that should end in time.
 */
export const overtakenBuildGate: Gate = {
  reason: 'making_way',
  objection(lane, snapshot) {
    // The overtaken build may need the slot of this one's parent.
    if (isAwaited(lane, snapshot)) return null;
    const subject = startsLeftUnderCap(lane, snapshot) === 1 ? lane.tenant : isSerial(lane.version) && lane.job.id;
    const other = subject && snapshot.memoizeOvertaken(subject, () => overtakenOf(subject, snapshot));
    if (!other || other.classKey === lane.classKey) return null;
    const end = expectedEnd({ placedAt: snapshot.now, meanMs: lane.meanMs }, snapshot.now);
    const otherStarts = usableTargetsOf(other, snapshot).map((target) =>
      expectedFreeSlots(target, slotsOf(other), snapshot.now),
    );
    if (!end.guessed && otherStarts.every(({ at, guessed }) => !guessed && end.at <= at)) return null;
    const place = subject === lane.tenant ? "the last place under its tenant's cap" : "its job's next turn";
    return `${place} is kept for build ${other.head.id}, which has been overtaken`;
  },
};
