import { isTooSmall } from '../../jobs/readiness';
import type { Filter } from '../placement';

export const enoughExecutorsFilter: Filter = {
  reason: 'too_few_slots',
  objection: ({ controller }, { version }) =>
    isTooSmall(controller, version)
      ? `has ${controller.executors} of the ${version.policy.slots} slots that the job takes`
      : null,
};
