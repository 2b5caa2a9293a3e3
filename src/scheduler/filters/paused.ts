import type { Filter } from '../placement';

export const notPausedFilter: Filter = {
  reason: 'controller_paused',
  objection: ({ controller }) => controller.paused && `is ${controller.paused}`,
};
