import { mayBorrowSlots } from '../borrowed-slots';
import type { Filter } from '../rule';

/** A controller that a long build has locked takes no other builds. */
export const longBuildLockFilter: Filter = {
  reason: 'locked',
  objection: (target, request, { locks }) =>
    locks.holderOf(target) && !mayBorrowSlots(target, request) ? 'is locked until a long build ends' : null,
};
