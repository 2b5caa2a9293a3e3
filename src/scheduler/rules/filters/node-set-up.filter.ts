import { asksForNodes } from '../../../jobs/node-fit';
import type { Filter } from '../rule';

/** A job whose steps ask for nodes waits until it is known whether the built-in node could be set up. */
export const nodeSetUpFilter: Filter = {
  reason: 'setting_up_node',
  objection: ({ controller: { nodes } }, request) =>
    (!nodes || nodes.setUp.state === 'pending') && asksForNodes(request) ? 'is having its built-in node set up' : null,
};
