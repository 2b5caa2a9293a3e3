import { parseXml } from '../../../jenkins/job-xml/dom/xml';
import { isDisabled } from '../../../jenkins/job-xml/facts/job-facts';
import { linkedJobsOf } from '../../../jenkins/job-xml/facts/linked-jobs';
import { parentFolderOf } from '../../../jenkins/syntax/job-name';
import { InvalidInput } from '../../../platform/text/invalid-input';
import { normalizedNameKey } from './job-filter';

// Finds which jobs start which, so that a cut-over breaks no chain of builds.

/** A build of the first job starts one of the second. */
export type JobNamePair = [upstream: string, downstream: string];

export interface DeclaredLinks {
  links: JobNamePair[];
  disabled: boolean;
}

/**
 * The listed job that a name refers to. A branch of a multibranch project is not listed, so its project stands for it.
 */
function listedItemOf(name: string, names: ReadonlyMap<string, string>): string | undefined {
  const above = parentFolderOf(name);
  return names.get(normalizedNameKey(name)) ?? (above ? listedItemOf(above, names) : undefined);
}

/**
 * The links that a job declares to any of `names`, whose keys are by `normalizedNameKey`. A file that is not
 * well-formed declares none: Jenkins cuts a config.xml short, with status 200, at a value that it can't write.
 */
export function declaredLinksOf(name: string, xml: string, names: ReadonlyMap<string, string>): DeclaredLinks {
  try {
    const root = parseXml(xml);
    const { upstream, downstream } = linkedJobsOf(root, name);
    const found = (all: string[][]) =>
      all.flatMap((spellings) => spellings.map((it) => listedItemOf(it, names)).find(Boolean) ?? []);
    const links = [
      ...found(upstream).map((other): JobNamePair => [other, name]),
      ...found(downstream).map((other): JobNamePair => [name, other]),
    ];
    return { links, disabled: isDisabled(root) };
  } catch (error) {
    if (error instanceof InvalidInput) return { links: [], disabled: false };
    throw error;
  }
}

/** Says which links would be cut: those with one end among the jobs that go, and one among those that stay. */
export function describeCutLinks(links: JobNamePair[], going: Set<string>, staying: Set<string>): string[] {
  const sentences = links.flatMap(([up, down]) => {
    const left = [up, down].find((name) => staying.has(name));
    return left && (going.has(up) || going.has(down)) ? `${up} starts ${down}, but ${left} would stay behind.` : [];
  });
  return [...new Set(sentences)];
}
