import { isTooSmall } from '../../../jobs/controller-fit';
import type { Filter } from '../../snapshot/placement-target';

export const enoughExecutorsFilter: Filter = {
  reason: 'too_few_slots',
  objection: ({ controller }, { version }) =>
    isTooSmall(controller, version)
      ? `has ${controller.executors} of the ${version.policy.slots} slots that the job takes`
      : null,
};
