import { whyFeatureIsMissing } from '../../../jobs/feature-fit';
import type { Filter } from '../rule';

/** Without the hook, a step would see only this controller, and the build might be green all the same. */
export const requiredFeaturesFilter: Filter = {
  reason: 'missing_feature',
  objection: ({ controller }, { version }) => whyFeatureIsMissing(controller, version),
};
