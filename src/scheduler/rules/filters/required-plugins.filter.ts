import { missingPlugins } from '../../../jobs/controller-fit';
import type { Filter } from '../rule';

/** The controller must have the job's plugins. Jenkins drops a step whose plugin it lacks, and reports success. */
export const requiredPluginsFilter: Filter = {
  reason: 'missing_plugin',
  objection({ controller }, request) {
    const missing = missingPlugins(controller, request);
    return missing.length > 0 ? `lacks the plugin${missing.length > 1 ? 's' : ''} ${missing.join(', ')}` : null;
  },
};
