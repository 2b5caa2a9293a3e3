import type { ListedArtifact } from '../../../jenkins/client/artifact-calls';
import { antMatcher } from '../../../jenkins/syntax/ant-patterns';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { quoted } from '../../../platform/text/words';
import type { CopyArgs } from './copy-args';

export interface Placement {
  /** How many artifacts match. Flattening may leave fewer files. */
  matched: number;
  /** By their paths below the target. */
  files: Map<string, ListedArtifact>;
}

/** An empty, `.` or `..` part, a backslash, which Jenkins takes for a slash, or a drive. */
const LEAVES_TARGET = /(^|\/)\.{0,2}(\/|$)|[\\\0]|^[a-z]:\//i;

/** Which of a build's artifacts the step copies, and where to. A controller lists them, so no path is trusted. */
export function placeFiles(
  artifacts: ListedArtifact[],
  { filter, excludes, flatten }: Pick<CopyArgs, 'filter' | 'excludes' | 'flatten'>,
): Placement {
  const [isIncluded, isExcluded] = [antMatcher(filter.trim() || '**'), antMatcher(excludes)];
  const matching = artifacts.filter(({ path }) => isIncluded(path) && !isExcluded(path));
  const files = new Map(matching.map((it) => [flatten ? it.path.slice(it.path.lastIndexOf('/') + 1) : it.path, it]));
  for (const [path, artifact] of files) {
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    // A file below a link would be written wherever that leads.
    if (LEAVES_TARGET.test(artifact.path) || folders.some((folder) => files.has(folder)))
      throw new InvalidInput(`matches ${quoted(artifact.path)}, whose path could lead out of the target`);
  }
  return { matched: matching.length, files };
}
