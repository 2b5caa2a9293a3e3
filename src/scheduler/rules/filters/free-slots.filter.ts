import { freeSlotsOf } from '../../snapshot/placement-target';
import { mayBorrowSlots } from '../borrowed-slots';
import type { Filter } from '../rule';

/** The controller must have as many free slots as the build takes. */
export const freeSlotsFilter: Filter = {
  reason: 'no_free_slot',
  objection(target, request, snapshot) {
    const { policy } = request.version;
    if (freeSlotsOf(target) >= policy.slots || mayBorrowSlots(target, request, snapshot)) return null;
    return policy.slots > 1 ? `has fewer than ${policy.slots} free slots` : 'has no free slot';
  },
};
