import { readAssumptions } from './job-assumptions';
import { type Link, readTriggers, resolve } from './job-triggers';
import type { Element } from './xml';

/** A job that another names, by the full names that Jenkins tries in turn. */
export type Spellings = string[];

/** The jobs whose builds start this one's, and those that its builds start, by a trigger or by a step. */
export function neighboursOf(root: Element, name: string): Record<'upstream' | 'downstream', Spellings[]> {
  const { upstream, downstream } = readTriggers(root, name);
  const started = readAssumptions(root).starts.map((job) => resolve({ job, threshold: 'SUCCESS' }, name));
  const spellings = ({ job, fallback }: Link) => (fallback ? [job, fallback] : [job]);
  return { upstream: upstream.map(spellings), downstream: [...downstream, ...started].map(spellings) };
}
