import type { Filter } from '../rule';

/** A controller that is paused, as in Jenkins' quiet-down, takes no builds. */
export const notPausedFilter: Filter = {
  reason: 'controller_paused',
  objection: ({ controller }) => controller.paused && `is ${controller.paused}`,
};
