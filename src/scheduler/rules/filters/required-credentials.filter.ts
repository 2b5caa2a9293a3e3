import { missingCredentials } from '../../../jobs/controller-fit';
import type { Filter } from '../rule';

/** The controller must have the credentials that the job uses. */
export const requiredCredentialsFilter: Filter = {
  reason: 'missing_credential',
  objection({ controller }, request) {
    const missing = missingCredentials(controller, request).map((id) => `"${id}"`);
    return missing.length > 0 ? `lacks the credential${missing.length > 1 ? 's' : ''} ${missing.join(', ')}` : null;
  },
};
