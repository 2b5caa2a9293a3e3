// Decides which jobs a push builds. It runs in a worker thread.
import { locateRef } from '../../jenkins/job-xml/copy/git-pin';
import type { GitSource, PollingExclusions } from '../../jenkins/job-xml/facts/git-source';
import type { PushFilter } from '../../jenkins/job-xml/facts/job-triggers';
import { fitsWildcards } from '../../jenkins/syntax/branch-spec';
import { firstFound, matchEach, PatternTooSlow } from '../../jenkins/syntax/java-regex';
import { clip } from '../../platform/text/words';
import type { Push, PushedCommit } from './read-push';

/** What decides whether a job wants a push. */
export interface PushCriteria {
  sources: GitSource[];
  filter: PushFilter | null;
}

/**
 * For a job that the push builds, the repository as the job spells it; for any other, the reason. `problem` says that a
 * pattern of the job was too slow to decide.
 */
export type PushMatch = ({ repository: string } | { reason: string }) & { problem?: string };

type Changes = Omit<Push, 'commits'> & { commits: PushedCommit[]; everyPath: string[] };

const SKIP = /\[(ci[- ]skip|skip ci)\]/i;

/** The texts that match any of the patterns. Null if a pattern can only be read by Java. */
function matching(patterns: string[], texts: string[]): Set<string> | null {
  const found = new Set<string>();
  for (const pattern of patterns) {
    const matches = matchEach(pattern, texts);
    if (!matches) return null;
    for (const [index, text] of texts.entries()) if (matches[index]) found.add(text);
  }
  return found;
}

/**
 * Whether Jenkins' polling would ignore all the commits. In doubt the answer is no, as a needless build is the lesser
 * harm.
 */
function allExcluded(
  { commits, everyPath }: Changes,
  { users, messages, includedPaths, excludedPaths }: PollingExclusions,
): boolean {
  const included = includedPaths.length > 0 ? matching(includedPaths, everyPath) : null;
  const excluded = matching(excludedPaths, everyPath);
  const quiet = matching(
    messages,
    commits.flatMap(({ message }) => [message, `${message}\n`]),
  );
  const counts = (path: string) => (included?.has(path) ?? true) && !excluded?.has(path);
  return commits.every(
    ({ author, message, paths }) =>
      users.includes(author) ||
      // git ends a message with a line break, which some providers leave out.
      quiet?.has(message) ||
      quiet?.has(`${message}\n`) ||
      (paths.length > 0 && !paths.some(counts)),
  );
}

function filtered(
  { include, exclude, regex, skippable }: PushFilter,
  { ref, commit, commits }: Changes,
): string | null {
  const branch = ref.replace(/^refs\/heads\//, '');
  const fits = (pattern: string) => fitsWildcards(pattern, branch);
  const allowed =
    (include.length === 0 || firstFound(include, fits)) &&
    !exclude.some(fits) &&
    (!regex || matchEach(regex, [branch])?.[0]);
  if (!allowed) return "its trigger's branch filter leaves this one out";
  const last = commits.find(({ id }) => id === commit);
  return skippable && SKIP.test(last?.message ?? '') ? "the commit's message asks for no build" : null;
}

function matchOne({ sources, filter }: PushCriteria, push: Changes): PushMatch {
  let repository: string | undefined;
  try {
    const located = firstFound(sources, (source) => {
      const found = locateRef(source, push.urls, push.ref);
      return found && { url: found.remote.url, exclusions: source.exclusions };
    });
    if (located) {
      const reason = filter && filtered(filter, push);
      if (reason) return { reason };
      repository = located.url;
      const passedOver = push.complete && located.exclusions && allExcluded(push, located.exclusions);
      return passedOver ? { reason: 'it ignores these paths, authors or messages' } : { repository };
    }
  } catch (error) {
    if (!(error instanceof PatternTooSlow)) throw error;
    return { ...(repository ? { repository } : { reason: error.message }), problem: error.message };
  }
  const specs = new Set(sources.flatMap(({ branches }) => branches));
  return { reason: clip(`it builds only ${[...specs].join(', ')}`, 1000) };
}

/** Gives a match for each job. Jobs with equal criteria, such as jobs made from one template, are matched once. */
export function matchPush(jobs: PushCriteria[], push: Push): PushMatch[] {
  const commits = JSON.parse(push.commits) as PushedCommit[];
  const changes = { ...push, commits, everyPath: [...new Set(commits.flatMap(({ paths }) => paths))] };
  const judged = new Map<string, PushMatch>();
  return jobs.map((criteria) => {
    const key = JSON.stringify(criteria);
    const match = judged.get(key) ?? matchOne(criteria, changes);
    judged.set(key, match);
    return match;
  });
}
