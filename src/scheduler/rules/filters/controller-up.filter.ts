import type { Filter } from '../../snapshot/placement-target';

export const controllerUpFilter: Filter = {
  reason: 'controller_down',
  objection: ({ controller: { state, problem } }) => (state === 'up' ? null : `is ${state} (${problem})`),
};
