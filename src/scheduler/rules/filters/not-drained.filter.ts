import { whyDrained } from '../../../fleet/controllers/drains.service';
import type { Filter } from '../../snapshot/placement-target';

export const notDrainedFilter: Filter = {
  reason: 'drained',
  objection: ({ controller }) => (controller.drained ? whyDrained(controller) : null),
};
