import type { Filter } from '../placement';
import { missingPlugins } from '../readiness';

/** Jenkins drops a step whose plugin it lacks, and reports success. */
export const plugins: Filter = {
  reason: 'missing_plugin',
  objection({ controller }, demand) {
    const missing = missingPlugins(controller, demand);
    return missing.length > 0 ? `lacks the plugin${missing.length > 1 ? 's' : ''} ${missing.join(', ')}` : null;
  },
};
