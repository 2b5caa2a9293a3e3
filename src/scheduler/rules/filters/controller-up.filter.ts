import type { Filter } from '../rule';

/** Only a controller that is up takes builds. */
export const controllerUpFilter: Filter = {
  reason: 'controller_down',
  objection: ({ controller: { state, problem } }) => (state === 'up' ? null : `is ${state} (${problem})`),
};
