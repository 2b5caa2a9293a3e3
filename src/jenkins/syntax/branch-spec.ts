import { escapeRegex, matchEach } from './java-regex';

/* The git plugin's branch specifiers, such as `origin/main`, `release-*` and `:a regular expression`. */

const isRegex = (spec: string) => spec.startsWith(':') && spec.length > 1;

/** The specifier's regular expression, or null if it is a name or a wildcard pattern. */
export const regexIn = (spec: string): string | null => (isRegex(spec) ? spec.slice(1) : null);

/** `*` stays within one part of a name, and `**` does not. */
const wildcards = (spec: string) =>
  spec
    .split(/(\*+)/)
    .map((part) => (part === '*' ? '[^/]*' : part.startsWith('*') ? '.*' : escapeRegex(part)))
    .join('');

/** Whether the specifier can match more than one branch. */
export const matchesManyBranches = (spec: string): boolean => isRegex(spec) || spec.includes('*');

/** One specifier that matches the branches of all `specs`. Jenkins matches it against names such as `origin/main`. */
export function unionOfSpecs(specs: string[]): string {
  const patterns = specs.map((spec) => {
    if (isRegex(spec)) return spec.slice(1);
    const name = spec.replace(/^refs\/heads\//, '*/').replace(/^(refs\/)?remotes\//, '');
    return `(?:refs/remotes/|remotes/)?${name.includes('/') ? '' : '(?:[^/]+/)?'}${wildcards(name)}`;
  });
  return `:${patterns.map((pattern) => `(?:${pattern})`).join('|')}`;
}

/** Whether a branch's name fits a pattern with `*` and `**`. */
export const fitsWildcards = (pattern: string, name: string): boolean =>
  matchEach(wildcards(pattern), [name], pattern)?.[0] === true;

function matches(spec: string, names: string[]): string | undefined {
  if (!matchesManyBranches(spec)) return names.find((name) => name === spec);
  const found = matchEach(isRegex(spec) ? spec.slice(1) : wildcards(spec), names, spec);
  return names.find((_, index) => found?.[index]);
}

/**
 * A specifier that names only `ref` of the remote, or null if `spec` does not match that ref. A tag is matched only by
 * a specifier that contains `tags/`.
 */
export function specForRef(spec: string, remote: string, ref: string): string | null {
  const [, kind, name = ''] = /^refs\/(heads|tags)\/(.+)$/s.exec(ref) ?? [];
  if (kind === 'tags') {
    const fetched = `${remote}/tags/${name}`;
    const found = spec.includes('tags/') && matches(spec, [ref, `tags/${name}`, fetched, `refs/remotes/${fetched}`]);
    return found ? (found.endsWith(fetched) ? fetched : ref) : null;
  }
  const tracking = `${remote}/${name}`;
  const long = [ref, `remotes/${tracking}`, `refs/remotes/${tracking}`];
  // Against the bare name, `*/main` would take the branch `old/main`, and `origin/main` a branch of that name.
  const qualified = isRegex(spec) || spec.startsWith('*/') || spec.startsWith(`${remote}/`);
  const names = /^(refs|remotes)\//.test(spec) ? long : qualified ? [tracking] : [name, tracking];
  return kind && matches(spec, names) ? tracking : null;
}
