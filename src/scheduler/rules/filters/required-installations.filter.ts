import { missingInstallations } from '../../../jobs/controller-fit';
import type { Filter } from '../rule';

/** The controller must have the tool installations that the job names. */
export const requiredInstallationsFilter: Filter = {
  reason: 'missing_installation',
  objection({ controller }, request) {
    const missing = missingInstallations(controller, request).map(
      ({ kind, name }) => `the ${kind ?? 'tool'} installation "${name}"`,
    );
    return missing.length > 0 ? `lacks ${missing.join(' and ')}` : null;
  },
};
