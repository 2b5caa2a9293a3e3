import { append, parseXml, writeXml } from '../dom/xml';
import type { JobKind } from '../facts/job-facts';
import { type OwnershipStamp, withStamp } from './ownership-stamp';

/* The jobs that hold runs and build nothing. `groovy/hook/parts/history.groovy` knows this name and this version too. */

/** The first of the jobs beside a copy that take its runs which are no history. */
export const asideName = (job: string, jobId: number): string => job.replace(/[^/]*$/, `jsched-aside-${jobId}`);

/** In the stamp of a job that holds the stubs of a job which has no copy there yet. It becomes that copy. */
export const PLACEHOLDER_VERSION = 0;

export const ROOT_TAGS: Record<JobKind, string> = {
  freestyle: 'project',
  maven: 'maven2-moduleset',
  matrix: 'matrix-project',
  pipeline: 'flow-definition',
};

export function placeholderXml(kind: JobKind, stamp: Omit<OwnershipStamp, 'versionId'>): string {
  const root = parseXml(`<${ROOT_TAGS[kind]}/>`);
  append(root, 'description', withStamp('', { ...stamp, versionId: PLACEHOLDER_VERSION }));
  // Jenkins answers 500 if one of these is missing.
  if (kind === 'matrix') for (const list of ['axes', 'builders', 'publishers', 'buildWrappers']) append(root, list);
  return writeXml(root);
}
