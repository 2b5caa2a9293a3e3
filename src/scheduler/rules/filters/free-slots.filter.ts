import { freeSlotsOf } from '../../snapshot/placement-target';
import type { Filter } from '../rule';

/** The controller must have as many free slots as the build takes. */
export const freeSlotsFilter: Filter = {
  reason: 'no_free_slot',
  objection(target, { version: { policy } }) {
    if (freeSlotsOf(target) >= policy.slots) return null;
    return policy.slots > 1 ? `has fewer than ${policy.slots} free slots` : 'has no free slot';
  },
};
