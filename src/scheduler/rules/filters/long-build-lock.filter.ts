import type { Filter } from '../../snapshot/placement-target';

export const longBuildLockFilter: Filter = {
  reason: 'locked',
  objection: (seat, _, { locks }) => (locks.holderOf(seat) ? 'is locked until a long build ends' : null),
};
