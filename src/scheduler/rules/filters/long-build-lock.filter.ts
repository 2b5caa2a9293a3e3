import type { Filter } from '../../snapshot/placement-target';

export const longBuildLockFilter: Filter = {
  reason: 'locked',
  objection: (target, _, { locks }) => (locks.holderOf(target) ? 'is locked until a long build ends' : null),
};
