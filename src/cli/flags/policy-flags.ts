import type { JobPolicy } from '../../jobs/jobs.dto';
import type { SchedulingPolicy } from '../../jobs/scheduling-policy';
import { Failure } from '../../platform/commands/failure';
import { secondsText } from '../terminal/text';
import { count, type Flags, lowerCase, resettable, wholeNumber, yesOrNo } from './flags';

/* The flags for the scheduling policy and for a job's concurrency group. */

/** The settings that the fleet has for all jobs, and that a job may override. */
export const POLICY_FLAGS = resettable({
  '--affinity <prefer|stick|off>': { about: 'whether builds go where the job has a workspace', parse: lowerCase },
  '--affinity-wait <duration>': 'with prefer, how long a build waits for such a controller',
  '--warm-up <count>': { about: 'on how many controllers saving the job fetches its code', parse: wholeNumber },
  '--long-after <duration|never>': 'the average duration from which a build locks its controller',
  '--priority <0-9>': { about: 'of a build that names none', parse: wholeNumber },
  '--ageing <duration>': 'the wait that makes up for one step of priority',
});

/** For `fieldsText`, which leaves out the settings that a job inherits from the fleet. */
export const policyFields = (policy: Pick<JobPolicy, keyof SchedulingPolicy>) => ({
  Affinity: policy.affinity,
  'Affinity wait': secondsText(policy.affinityWait),
  'Warm-up': policy.warmUp,
  'Long after': policy.longAfter === 'never' ? 'never' : secondsText(policy.longAfter),
  Priority: policy.priority,
  Ageing: secondsText(policy.ageing),
});

export interface ConcurrencyOptions {
  /** False after `--no-group`. */
  group?: string | false;
  groupLimit?: unknown;
  groupReplace?: unknown;
}
export const CONCURRENCY_FLAGS: Flags = {
  '--group <name>': "its concurrency group, as 'deploy-$ENV'; the quotes keep $ENV from the shell",
  ...resettable({
    '--group-limit <count>': { about: 'how many builds of the group run at a time', parse: count },
    '--group-replace <yes|no>': {
      about: "whether a new build aborts the job's that wait in its group",
      parse: yesOrNo,
    },
  }),
  '--no-group': 'take it out of its concurrency group',
};

/** The request's `concurrency`: null to remove the group, and undefined if no flag is about it. */
export function concurrencyOf({ group, groupLimit: limit, groupReplace: replace }: ConcurrencyOptions) {
  const tuned = limit !== undefined || replace !== undefined;
  if (group === false && tuned) throw new Failure('--no-group goes with neither --group-limit nor --group-replace.');
  if (group === false) return null;
  if (group && lowerCase(group) === 'default')
    throw new Failure('--group default could be a name or mean no group. Choose another name, or use --no-group.');
  return group !== undefined || tuned ? { group, limit, replace } : undefined;
}

export const concurrencyText = (concurrency: JobPolicy['concurrency']): string | null =>
  concurrency &&
  `${concurrency.group}, ${concurrency.limit} at a time${concurrency.replace ? ', a new build replaces those that wait' : ''}`;
