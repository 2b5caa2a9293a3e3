import { isSerial } from '../../../jobs/job.entity';
import type { Lane } from '../../../queue/lane';
import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import { type Gate, hasAged, slotsOf, type SlotUsage } from '../../snapshot/placement-target';
import type { FleetSnapshot } from '../../snapshot/fleet-snapshot';
import { isUsable } from '../is-usable';
import { waitsOnlyForController } from '../basic-gates';
import { startsLeftUnderCap } from './tenant-cap.gate';

/** Only the first few are looked at, as this is asked for each of a tenant's lanes. */
const MOST_CANDIDATES = 20;

function lastStartOf(subject: string | number, { targets: seats }: FleetSnapshot): SlotUsage | undefined {
  let last: SlotUsage | undefined;
  for (const { running: occupants, past } of seats)
    for (const stay of [...past, ...occupants])
      if ((stay.tenant === subject || stay.jobId === subject) && stay.placedAt >= (last?.placedAt ?? 0)) last = stay;
  return last;
}

const seatsFor = (lane: Lane, scene: FleetSnapshot) =>
  scene.targets.filter((seat) =>
    isUsable(seat, scene.requestFor(lane, { meanMs: lane.meanMs, workspaces: [] }), scene),
  );

/** The build of the tenant or job that has waited its `ageing`, and was overtaken by the last that started. */
function overtakenOf(subject: string | number, scene: FleetSnapshot): Lane | undefined {
  const lanes = scene.lanesOf(subject);
  const last = lanes.length > 1 && lastStartOf(subject, scene);
  if (!last) return undefined;
  const isOvertaken = (lane: Lane) =>
    (last.buildId > lane.head.id || last.priority < lane.priority) &&
    hasAged(lane.head.since, scene.policyOf(lane).ageing, Math.max(1, last.priority - lane.priority), scene.now);
  return lanes
    .filter(isOvertaken)
    .slice(0, MOST_CANDIDATES)
    .find((lane) => waitsOnlyForController(lane, scene) && seatsFor(lane, scene).length > 0);
}

/**
 * A build that needs a busy controller, and a place under its tenant's cap or its job's one turn, may never find both free
 * at once. So the last place is kept for it, and lent only to a build that should end in time.
 */
export const overtakenBuildGate: Gate = {
  reason: 'making_way',
  objection(lane, scene) {
    const subject = startsLeftUnderCap(lane, scene) === 1 ? lane.tenant : isSerial(lane.version) && lane.job.id;
    const other = subject && scene.memoizeOvertaken(subject, () => overtakenOf(subject, scene));
    if (!other || other.classKey === lane.classKey) return null;
    const end = expectedEnd({ placedAt: scene.now, meanMs: lane.meanMs }, scene.now);
    const rooms = seatsFor(other, scene).map((seat) => expectedFreeSlots(seat, slotsOf(other), scene.now));
    if (!end.guessed && rooms.every(({ at, guessed }) => !guessed && end.at <= at)) return null;
    const place = subject === lane.tenant ? "the last place under its tenant's cap" : "its job's next turn";
    return `${place} is kept for build ${other.head.id}, which has been overtaken`;
  },
};
