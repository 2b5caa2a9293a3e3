import { isTooSmall } from '../../../jobs/controller-fit';
import type { Filter } from '../rule';

/** The controller must have as many executors in all as the build takes slots. */
export const enoughExecutorsFilter: Filter = {
  reason: 'too_few_slots',
  objection: ({ controller }, { version }) =>
    isTooSmall(controller, version)
      ? `has ${controller.executors} of the ${version.policy.slots} slots that the job takes`
      : null,
};
