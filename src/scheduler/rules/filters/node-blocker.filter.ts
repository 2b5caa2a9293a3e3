import { orderRuleOf } from '../../../jobs/versions/order-of-version';
import { describeRelated } from '../../related-jobs/job-graph';
import type { Filter } from '../rule';

/** Build Blocker's node level: a build doesn't start beside one of a job that blocks it. */
export const nodeBlockerFilter: Filter = {
  reason: 'related_job',
  objection({ running }, { version }, { relations }) {
    if (!orderRuleOf(version, 'blocker')?.perNode) return null;
    const other = relations.byVersion.get(version.id)?.find(({ id }) => running.some(({ jobId }) => jobId === id));
    return other ? `is building ${describeRelated(other)}` : null;
  },
};
