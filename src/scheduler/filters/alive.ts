import type { Filter } from '../placement';

export const controllerUpFilter: Filter = {
  reason: 'controller_down',
  objection: ({ controller: { state, problem } }) => (state === 'up' ? null : `is ${state} (${problem})`),
};
