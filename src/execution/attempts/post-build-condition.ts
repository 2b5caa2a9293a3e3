import type { Build } from '../../builds/lifecycle/build.entity';
import { RESULT_OF } from '../../builds/lifecycle/run-results';
import type { StartTerms } from '../../jobs/node-fit';

/**
 * A post-build trigger fires before the scheduler has its build's result, and that build may still fail or be lost. Its
 * child would then take an older build's artifacts. Gives the reason for which the child must not start, if any.
 */
export function whyNoLongerDue(
  { id, attempt, results }: NonNullable<StartTerms['after']>,
  parent: Pick<Build, 'attempt' | 'status'>,
): string | undefined {
  const result = RESULT_OF[parent.status];
  if (parent.attempt !== attempt || !result)
    return `build ${id} triggered it and then had to run again, which triggers a build of its own`;
  if (results.includes(result)) return undefined;
  return `build ${id} triggered it and then ended as ${parent.status}, which doesn't meet the trigger's condition`;
}
