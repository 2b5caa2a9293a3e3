import { whyNodeIsUnfit } from '../../../jobs/node-fit';
import type { Filter } from '../rule';

/** Where the scheduler can't set up the built-in node, the nodes must suit the job's steps as they are. */
export const nodeFitFilter: Filter = {
  reason: 'node_not_set_up',
  objection: ({ controller }, request) => whyNodeIsUnfit(controller, request),
};
