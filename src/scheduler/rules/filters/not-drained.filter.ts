import { whyDrained } from '../../../fleet/controllers/drains.service';
import type { Filter } from '../rule';

/** A drained controller takes no new builds. */
export const notDrainedFilter: Filter = {
  reason: 'drained',
  objection: ({ controller }) => (controller.drained ? whyDrained(controller) : null),
};
