import { orderRuleOf } from '../../../jobs/versions/order-of-version';
import { counted, quoted } from '../../../platform/text/words';
import { countInCategory } from '../gates/throttle.gate';
import type { Filter } from '../rule';

/** The limits per node of Throttle Concurrent Builds. A copy runs on its controller's built-in node. */
export const nodeThrottleFilter: Filter = {
  reason: 'throttled',
  objection({ controller, running }, { tenant, job, version }, { config }) {
    const throttle = orderRuleOf(version, 'throttle');
    if (!throttle?.takesExecutor) return null;
    if (throttle.own) {
      const limit = throttle.own.maxPerNode;
      const isFull = limit && running.filter(({ jobId }) => jobId === job.id).length >= limit;
      return isFull ? `is at the job's limit of ${counted(limit, 'build')} per node` : null;
    }
    for (const name of throttle.categories) {
      const { maxPerNode = 0, perLabel = {} } = config.throttleCategory(tenant, name) ?? {};
      const labelled = Object.entries(perLabel).find(([label]) => controller.capabilities.labels.includes(label));
      const limit = labelled?.[1] ?? maxPerNode;
      if (limit && countInCategory(running, tenant, name) >= limit)
        return `is at the limit of ${counted(limit, 'build')} per node in the throttle category ${quoted(name)}`;
    }
    return null;
  },
};
