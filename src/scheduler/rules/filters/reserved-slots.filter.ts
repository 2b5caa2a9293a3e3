import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import { isLongBuild } from '../../snapshot/long-build-locks';
import { type Filter, freeSlotsOf, outranks, slotsOf } from '../../snapshot/placement-target';

/** Slots that are being gathered go only to a build that won't delay their use, or that outranks the one they are for. */
export const reservedSlotsFilter: Filter = {
  reason: 'reserved',
  objection(target, request, { now }) {
    const { reservation: held } = target;
    if (!held || held.buildId === request.head.id) return null;
    if (freeSlotsOf(target) - slotsOf(request) >= held.slots && !isLongBuild(request)) return null;
    if (outranks(request, held, now)) return null;
    const room = expectedFreeSlots(target, held.slots, now);
    const end = expectedEnd({ placedAt: now, meanMs: request.stats.meanMs }, now);
    if (!room.guessed && !end.guessed && end.at <= room.at) return null;
    return `is gathering ${held.slots} slots for another build`;
  },
};
