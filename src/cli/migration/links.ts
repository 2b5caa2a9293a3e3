import { neighboursOf } from '../../jenkins/job-neighbours';
import { NotValid } from '../../jenkins/not-valid';
import { parseXml } from '../../jenkins/xml';
import { keyOf } from './job-filter';

/** A build of the first job starts one of the second. */
export type JobLink = [upstream: string, downstream: string];

/** The links that a job declares to any of `names`, which is by `keyOf`. A file that is no XML declares none. */
export function linksOf(name: string, xml: string, names: ReadonlyMap<string, string>): JobLink[] {
  try {
    const { upstream, downstream } = neighboursOf(parseXml(xml), name);
    const found = (all: string[][]) =>
      all.flatMap((spellings) => spellings.map((it) => names.get(keyOf(it))).find(Boolean) ?? []);
    return [
      ...found(upstream).map((other): JobLink => [other, name]),
      ...found(downstream).map((other): JobLink => [name, other]),
    ];
  } catch (error) {
    if (error instanceof NotValid) return [];
    throw error;
  }
}

/** Says which links would be cut: those with one end among the jobs that go, and one among those that stay. */
export function cutLinks(links: JobLink[], going: Set<string>, staying: Set<string>): string[] {
  const sentences = links.flatMap(([up, down]) => {
    const left = [up, down].find((name) => staying.has(name));
    return left && (going.has(up) || going.has(down)) ? `${up} starts ${down}, but ${left} would stay behind.` : [];
  });
  return [...new Set(sentences)];
}
