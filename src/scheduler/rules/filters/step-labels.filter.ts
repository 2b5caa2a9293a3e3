import { describeLabels, missingStepLabels } from '../../../jobs/node-fit';
import type { Filter } from '../rule';

/** Each label that the job's steps ask for must be on the built-in node, an agent or a cloud of the controller. */
export const stepLabelsFilter: Filter = {
  reason: 'no_match',
  objection({ controller }, request) {
    const missing = missingStepLabels(controller, request);
    return missing.length > 0 ? `lacks ${describeLabels(missing)}, which a step asks for` : null;
  },
};
