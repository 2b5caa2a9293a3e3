import { missingPlugins } from '../../../jobs/controller-fit';
import type { Filter } from '../../snapshot/placement-target';

/** Jenkins drops a step whose plugin it lacks, and reports success. */
export const requiredPluginsFilter: Filter = {
  reason: 'missing_plugin',
  objection({ controller }, request) {
    const missing = missingPlugins(controller, request);
    return missing.length > 0 ? `lacks the plugin${missing.length > 1 ? 's' : ''} ${missing.join(', ')}` : null;
  },
};
