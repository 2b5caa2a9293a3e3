import type { Filter } from '../../snapshot/placement-target';

export const notPausedFilter: Filter = {
  reason: 'controller_paused',
  objection: ({ controller }) => controller.paused && `is ${controller.paused}`,
};
