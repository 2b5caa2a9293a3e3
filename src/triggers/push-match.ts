import { fitsWildcards } from '../jenkins/branch-spec';
import { locate } from '../jenkins/git-pin';
import type { Exclusions, GitSource } from '../jenkins/git-source';
import { matchEach } from '../jenkins/java-regex';
import type { PushFilter } from '../jenkins/job-triggers';
import type { Commit, Push } from './push-payload';

const SKIP = /\[(ci[- ]skip|skip ci)\]/i;

/** The texts that match any of the patterns. Null if one of those can't be read here. */
function matching(patterns: string[], texts: string[]): Set<string> | null {
  const found = new Set<string>();
  for (const pattern of patterns) {
    const matches = matchEach(pattern, texts);
    if (!matches) return null;
    for (const [index, text] of texts.entries()) if (matches[index]) found.add(text);
  }
  return found;
}

/** Whether polling would pass over all the commits. In doubt it is no, as a needless build is the lesser harm. */
function allExcluded(commits: Commit[], { users, messages, includedPaths, excludedPaths }: Exclusions): boolean {
  const everyPath = [...new Set(commits.flatMap(({ paths }) => paths))];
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

function filtered({ include, exclude, regex, skippable }: PushFilter, { ref, commit, commits }: Push): string | null {
  const branch = ref.replace(/^refs\/heads\//, '');
  const fits = (pattern: string) => fitsWildcards(pattern, branch);
  const allowed =
    (include.length === 0 || include.some(fits)) && !exclude.some(fits) && (!regex || matchEach(regex, [branch])?.[0]);
  if (!allowed) return "its trigger's branch filter leaves this one out";
  const last = commits.find(({ id }) => id === commit);
  return skippable && SKIP.test(last?.message ?? '') ? "the commit's message asks for no build" : null;
}

/** The repository as a job that wants the push spells it, or why the job doesn't. */
export function matchPush(
  sources: GitSource[],
  filter: PushFilter | null,
  push: Push,
): { repository: string } | { reason: string } {
  for (const source of sources) {
    const found = locate(source, push.urls, push.ref);
    if (!found) continue;
    const passedOver = push.complete && source.exclusions && allExcluded(push.commits, source.exclusions);
    const reason = (filter && filtered(filter, push)) || (passedOver && 'it ignores these paths, authors or messages');
    return reason ? { reason } : { repository: found.remote.url };
  }
  return { reason: `it builds only ${[...new Set(sources.flatMap(({ branches }) => branches))].join(', ')}` };
}
