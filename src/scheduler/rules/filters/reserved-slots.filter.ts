import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import { isLongBuild } from '../../snapshot/long-build-locks';
import { type Filter, freeSlotsOf, outranks, slotsOf } from '../../snapshot/placement-target';

/** Slots that are being gathered go only to a build that won't delay their use, or that outranks the one they are for. */
export const reservedSlotsFilter: Filter = {
  reason: 'reserved',
  objection(seat, demand, { now }) {
    const { reservation: held } = seat;
    if (!held || held.buildId === demand.head.id) return null;
    if (freeSlotsOf(seat) - slotsOf(demand) >= held.slots && !isLongBuild(demand)) return null;
    if (outranks(demand, held, now)) return null;
    const room = expectedFreeSlots(seat, held.slots, now);
    const end = expectedEnd({ placedAt: now, meanMs: demand.stats.meanMs }, now);
    if (!room.guessed && !end.guessed && end.at <= room.at) return null;
    return `is gathering ${held.slots} slots for another build`;
  },
};
