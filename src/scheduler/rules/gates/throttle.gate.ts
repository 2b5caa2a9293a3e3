import { orderRuleOf } from '../../../jobs/versions/order-of-version';
import { counted, quoted } from '../../../platform/text/words';
import type { RunningAttempt } from '../../snapshot/slot-usage';
import type { Gate } from '../rule';

export function countInCategory(running: Iterable<RunningAttempt>, tenant: string, category: string): number {
  let count = 0;
  for (const attempt of running)
    if (attempt.throttle?.categories.includes(category) && attempt.tenant === tenant) count++;
  return count;
}

/** Jenkins takes a category that it doesn't know for no limit. Here it is more likely one that has yet to be moved over. */
export const unknownCategoryGate: Gate = {
  reason: 'unknown_throttle',
  objection({ tenant, version }, { config }) {
    const throttle = orderRuleOf(version, 'throttle');
    const name = throttle && config.unstatedCategories(tenant, throttle)[0];
    return name
      ? `its job is in the throttle category ${quoted(name)}, whose limits are not stated; an admin runs "jsched throttles save"`
      : null;
  },
};

/** The totals of Throttle Concurrent Builds: for the job, for its categories, and for builds with the same parameters. */
export const throttleGate: Gate = {
  reason: 'throttled',
  objection({ tenant, job, version, group }, { config, runningByJob, runningByTenant }) {
    const throttle = orderRuleOf(version, 'throttle');
    if (!throttle) return null;
    const running = runningByJob.of(job.id);
    // Builds with the same parameters are in one concurrency group. A build without such a group may equal any other.
    const mayEqual = (other: RunningAttempt) => !group || !other.group || version.policy.concurrency;
    if (throttle.sameParameters && [...running].some(mayEqual))
      return 'its job runs one build at a time with the same parameters, and one that may have them is running';
    if (throttle.own) {
      const { maxTotal } = throttle.own;
      return maxTotal && running.size >= maxTotal
        ? `its job is throttled to ${counted(maxTotal, 'running build')}`
        : null;
    }
    for (const name of throttle.categories) {
      const maxTotal = config.throttleCategory(tenant, name)?.maxTotal;
      if (maxTotal && countInCategory(runningByTenant.of(tenant), tenant, name) >= maxTotal)
        return `the throttle category ${quoted(name)} is at its limit of ${counted(maxTotal, 'running build')}`;
    }
    return null;
  },
};
