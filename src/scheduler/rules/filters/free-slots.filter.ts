import { type Filter, freeSlotsOf } from '../../snapshot/placement-target';

export const freeSlotsFilter: Filter = {
  reason: 'no_free_slot',
  objection(target, { version: { policy } }) {
    if (freeSlotsOf(target) >= policy.slots) return null;
    return policy.slots > 1 ? `has fewer than ${policy.slots} free slots` : 'has no free slot';
  },
};
