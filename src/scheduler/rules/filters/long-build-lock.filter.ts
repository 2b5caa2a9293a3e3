import type { Filter } from '../rule';

/** A controller that a long build has locked takes no other builds. */
export const longBuildLockFilter: Filter = {
  reason: 'locked',
  objection: (target, _, { locks }) => (locks.holderOf(target) ? 'is locked until a long build ends' : null),
};
