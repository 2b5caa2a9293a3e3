/** The first segments of the paths that have a view. */
const SECTIONS = ['', 'queue', 'builds', 'jobs', 'controllers', 'reports', 'alerts', 'tenants', 'tokens', 'audit'];
const NOT_OURS = ['api', 'assets', 'docs', 'docs-json', 'docs-yaml', 'health', 'jenkins', 'metrics'];

export type PageAnswer = { page: 200 | 404 } | { redirect: string } | null;

/** The way from a path back to the root. As it is relative, it holds behind any proxy's prefix. */
export const relativeRootOf = (path: string): string => '../'.repeat(path.split('/').length - 2) || './';

/** Where a script that appended one of Jenkins' suffixes to BUILD_URL finds the same in the API. */
function dataBehind(path: string): string | undefined {
  const [, id, suffix = ''] = /^\/builds\/(\d+)\/+(.+)$/.exec(path) ?? [];
  if (suffix === 'consoleText') return `api/v1/builds/${id}/log`;
  const artifact = /^artifact\/(.+)$/.exec(suffix)?.[1];
  return artifact && `api/v1/builds/${id}/artifacts/${artifact.replaceAll('/', '%2F')}`;
}

/** What a GET that no route took is answered with. Null leaves it to the API's 404. */
export function pageAnswerFor(path: string, fromBrowser: boolean): PageAnswer {
  const section = path.split('/')[1] ?? '';
  const data = fromBrowser ? undefined : dataBehind(path);
  if (data) return { redirect: relativeRootOf(path) + data };
  // A script that asks for Jenkins' API must not take the page for an answer.
  if (!fromBrowser && /^\/builds\/\d+\/(?:.*\/)?(?:api|wfapi|logText)\//.test(path)) return null;
  if (SECTIONS.includes(section)) return { page: 200 };
  return fromBrowser && !NOT_OURS.includes(section) ? { page: 404 } : null;
}
