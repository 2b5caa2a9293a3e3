import { type InvalidInput, overLimit } from '../../../platform/text/invalid-input';
import { MAX_LABEL_LENGTH } from '../../syntax/label-expression';
import { MAX_URL_LENGTH } from './git-source';
import type { JobFacts } from './job-facts';
import type { StartTriggers } from './job-triggers';

/* Limits on the size of a job's facts. */

/**
 * The longest name in an upstream or downstream link. A job's name has up to 255 characters, and a link may add `../`.
 */
export const MAX_LINK_LENGTH = 1000;
const MAX_NAMED = 1000;

/** How much of something a job has, the most that it may have, and the words for both. */
type Measure = [amount: number, most: number, units: string, what?: string];

const longest = (texts: string[]) => texts.reduce((most, { length }) => Math.max(most, length), 0);
const total = (texts: string[]) => texts.reduce((sum, { length }) => sum + length, 0);

function firstExceeded(measures: Measure[]): InvalidInput | undefined {
  const [, most, units, what] = measures.find(([amount, limit]) => amount > limit) ?? [];
  return most && units ? overLimit(most, units, what) : undefined;
}

const linkMeasures = (names: string[], end: string): Measure[] => [
  [names.length, MAX_NAMED, `${end} jobs`],
  [longest(names), MAX_LINK_LENGTH, 'characters', `the name of ${end === 'upstream' ? 'an' : 'a'} ${end} job`],
];

/** The error for the first limit that a job's triggers exceed, if any. */
export function exceededTriggerLimit({ timers, upstream, pushFilter }: StartTriggers): InvalidInput | undefined {
  const lines = timers.flatMap((spec) => spec.split('\n', 20_000)).filter((line) => /^\s*[^\s#]/.test(line));
  return firstExceeded([
    [lines.length, 500, 'lines', 'timers'],
    [total(timers), 20_000, 'characters', 'timers'],
    ...linkMeasures(
      upstream.map(({ job }) => job),
      'upstream',
    ),
    [JSON.stringify(pushFilter).length, 20_000, 'characters', 'a branch filter'],
  ]);
}

/**
 * The error for the first limit that a job exceeds, if any. The limits bound what a job's facts cost in the main thread
 * and in the database.
 */
export function exceededJobLimit({
  parameters,
  assignedNode,
  nodes,
  order,
  plugins,
  uses,
  triggers,
  sources,
}: JobFacts): InvalidInput | undefined {
  const urls = sources.flatMap(({ remotes }) => remotes.map(({ url }) => url));
  const named = [...plugins, ...uses.credentials, ...uses.installations.map(({ name }) => name)];
  const measures: Measure[] = [
    [parameters.length, 200, 'parameters'],
    [parameters.reduce((sum, { choices = [] }) => sum + choices.length, 0), 50_000, 'choices'],
    [assignedNode?.length ?? 0, MAX_LABEL_LENGTH, 'characters', 'an <assignedNode>'],
    [total(nodes?.labels ?? []), MAX_LABEL_LENGTH, 'characters', 'the labels of its steps'],
    [nodes?.parameter?.default.length ?? 0, MAX_LABEL_LENGTH, 'characters', 'the default of a label parameter'],
    [JSON.stringify(order ?? {}).length, 50_000, 'characters', 'throttles, blocking jobs and jobs that it starts'],
    [named.length, MAX_NAMED, 'plugins, credentials and tools'],
    [longest(named), 1000, 'characters', 'the name of a plugin, credential or tool'],
    [longest(urls), MAX_URL_LENGTH, 'characters', 'a git URL'],
    [sources.reduce((most, { remotes }) => Math.max(most, remotes.length), 0), 50, 'repositories', 'a checkout'],
    [JSON.stringify(sources).length, 100_000, 'characters', 'git URLs, branch specifiers and push filters'],
    ...linkMeasures(
      triggers.downstream.map(({ job }) => job),
      'downstream',
    ),
  ];
  return (
    firstExceeded(measures) ?? [triggers.own, triggers.inline, triggers.tracked].map(exceededTriggerLimit).find(Boolean)
  );
}
