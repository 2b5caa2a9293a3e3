/* Ant's file patterns, as Jenkins reads them for artifacts. A user's pattern may be slow, so match it in a thread. */

function toRegExp(pattern: string): RegExp {
  const parts = pattern.replaceAll('\\', '/').replace(/\/$/, '/**').split(/\/+/);
  const sources = parts.map((part) =>
    part === '**' ? '(?:[^/]+/)*' : `${part.replace(/\*+|[?.+^$|(){}[\]]/g, (it) => wildcard(it) ?? `\\${it}`)}/`,
  );
  return new RegExp(`^${sources.join('')}$`, 'u');
}

const wildcard = (token: string) => (token === '?' ? '[^/]' : token.startsWith('*') ? '[^/]*' : undefined);

/** Whether a path fits any of the patterns, which commas divide. */
export function antMatcher(patterns: string): (path: string) => boolean {
  const each = patterns.split(',').flatMap((pattern) => (pattern.trim() ? toRegExp(pattern.trim()) : []));
  return (path) => each.some((expression) => expression.test(`${path}/`));
}
