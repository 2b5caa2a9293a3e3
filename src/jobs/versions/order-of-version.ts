// Which of the rules that order builds hold for a job version. Gates ask for every lane, so nothing here allocates.
import type { OrderRules } from '../../jenkins/job-xml/facts/order-rules';
import type { JobVersion } from './job-version.entity';

type Version = Pick<JobVersion, 'facts' | 'learned'>;

/** As in Jenkins, a property that the job's script sets replaces the job's own. */
export const orderRuleOf = <Name extends keyof OrderRules>({ facts, learned }: Version, name: Name): OrderRules[Name] =>
  (learned?.order ?? facts.order?.script)?.[name] ?? facts.order?.own?.[name];

/** Whether a new build aborts the job's older ones. */
export const abortsPrevious = (version: Version): boolean => orderRuleOf(version, 'abortPrevious') === true;

/** Whether the job runs one build at a time. */
export function isSerial(version: Version): boolean {
  const aborts = orderRuleOf(version, 'abortPrevious');
  return aborts === undefined ? !version.facts.concurrent || version.learned?.serial === true : !aborts;
}

/** Whether the job's builds wait while those of certain other jobs run. */
export const waitsForOtherJobs = (version: Version): boolean =>
  version.facts.order?.blockedBy !== undefined || orderRuleOf(version, 'blocker') !== undefined;
