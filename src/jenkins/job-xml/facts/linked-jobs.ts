import type { Element } from '../dom/xml';
import { readAssumptions } from './job-assumptions';
import { readTriggers, type ResolvedLink, resolveLink } from './job-triggers';

/** The full names that Jenkins tries in turn for a job that another job refers to. */
export type CandidateNames = string[];

/** The jobs whose builds start this one's, and those that its builds start, by a trigger or by a step. */
export function linkedJobsOf(root: Element, name: string): Record<'upstream' | 'downstream', CandidateNames[]> {
  const { upstream, downstream } = readTriggers(root, name);
  const started = readAssumptions(root).starts.map((job) => resolveLink({ job, threshold: 'SUCCESS' }, name));
  const spellings = ({ job, fallback }: ResolvedLink) => (fallback ? [job, fallback] : [job]);
  return { upstream: upstream.map(spellings), downstream: [...downstream, ...started].map(spellings) };
}
