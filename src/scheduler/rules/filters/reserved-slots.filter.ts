import { expectedEnd, expectedFreeSlots } from '../../snapshot/expected-times';
import { isLongBuild } from '../../snapshot/long-build-locks';
import { slotsOf } from '../../snapshot/placement-request';
import { freeSlotsOf } from '../../snapshot/placement-target';
import { mayBorrowSlots } from '../borrowed-slots';
import { outranks } from '../priority-ageing';
import type { Filter } from '../rule';

/**
 * Reserved slots go to another build only if it won't delay the build that they are reserved for, or outranks that
 * build.
 */
export const reservedSlotsFilter: Filter = {
  reason: 'reserved',
  objection(target, request, snapshot) {
    const [{ reservation }, { now }] = [target, snapshot];
    if (!reservation || reservation.buildId === request.head.id || mayBorrowSlots(target, request, snapshot))
      return null;
    if (freeSlotsOf(target) - slotsOf(request) >= reservation.slots && !isLongBuild(request)) return null;
    if (outranks(request, reservation, now)) return null;
    const reservedStart = expectedFreeSlots(target, reservation.slots, now);
    const end = expectedEnd({ placedAt: now, meanMs: request.stats.meanMs }, now);
    if (!reservedStart.guessed && !end.guessed && end.at <= reservedStart.at) return null;
    return `is gathering ${reservation.slots} slots for another build`;
  },
};
