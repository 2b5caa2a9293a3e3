import { expectedEnd, expectedRoom } from '../durations';
import { isLong } from '../locks';
import { type Filter, freeSlotsOf, hasAged, slotsOf } from '../placement';

/** Slots that are being gathered go only to a build that won't delay their use, or that outranks the one they are for. */
export const reserved: Filter = {
  reason: 'reserved',
  objection(seat, demand, { now }) {
    const { reservation: held } = seat;
    if (!held || held.buildId === demand.head.id) return null;
    if (freeSlotsOf(seat) - slotsOf(demand) >= held.slots && !isLong(demand)) return null;
    const lead = demand.priority - held.priority;
    if (lead > 0 && !hasAged(held.since, held.ageing, lead, now)) return null;
    const room = expectedRoom(seat, held.slots, now);
    const end = expectedEnd({ placedAt: now, meanMs: demand.record.meanMs }, now);
    if (!room.guessed && !end.guessed && end.at <= room.at) return null;
    return `is gathering ${held.slots} slots for another build`;
  },
};
