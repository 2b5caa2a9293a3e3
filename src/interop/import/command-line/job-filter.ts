import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { EXIT, Failure } from '../../../platform/commands/failure';

export interface FilterFlags {
  exclude?: string[];
}

/** Equal for names that mean one job, however a file system or a keyboard composed them. */
export const normalizedNameKey = (name: string): string => jobNameKey(name.trim().normalize('NFC'));

function matcherOf(pattern: string): RegExp {
  const parts = normalizedNameKey(pattern)
    .replace(/^\/+|\/+$/g, '')
    .split(/\*+/);
  return new RegExp(`^${parts.map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, '\\$&')).join('.*')}(/|$)`, 's');
}

/**
 * Chooses jobs by patterns; without any, all jobs. A pattern that matches nothing is an error, in whose message `among`
 * follows "No job".
 */
export function filterJobs<Job extends { name: string }>(
  jobs: Job[],
  patterns: string[],
  { exclude = [] }: FilterFlags,
  among: string,
): Job[] {
  const matching = (pattern: string) => {
    const matcher = matcherOf(pattern);
    const found = jobs.filter(({ name }) => matcher.test(normalizedNameKey(name)));
    if (found.length === 0) throw new Failure(`No job ${among} matches "${pattern}".`, EXIT.notFound);
    return found;
  };
  const [chosen, excluded] = [new Set(patterns.flatMap(matching)), new Set(exclude.flatMap(matching))];
  return jobs.filter((job) => (patterns.length === 0 || chosen.has(job)) && !excluded.has(job));
}
