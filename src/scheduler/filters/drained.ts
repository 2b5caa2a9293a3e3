import { whyDrained } from '../../fleet/drains';
import type { Filter } from '../placement';

export const notDrainedFilter: Filter = {
  reason: 'drained',
  objection: ({ controller }) => (controller.drained ? whyDrained(controller) : null),
};
