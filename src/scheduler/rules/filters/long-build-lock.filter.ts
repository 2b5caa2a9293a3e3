import { mayBorrowSlots } from '../borrowed-slots';
import type { Filter } from '../rule';

/** A controller that a long build has locked takes no other builds. */
export const longBuildLockFilter: Filter = {
  reason: 'locked',
  objection: (target, request, snapshot) =>
    snapshot.locks.holderOf(target) && !mayBorrowSlots(target, request, snapshot)
      ? 'is locked until a long build ends'
      : null,
};
