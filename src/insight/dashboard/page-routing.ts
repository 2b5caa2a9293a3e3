// Decides which addresses the dashboard's single page is served under.

/** The first segments of the paths for which the dashboard has a view. */
const SECTIONS = [
  '',
  'queue',
  'builds',
  'jobs',
  'locks',
  'controllers',
  'reports',
  'alerts',
  'tenants',
  'tokens',
  'audit',
];
const NOT_OURS = ['api', 'assets', 'docs', 'docs-json', 'docs-yaml', 'health', 'jenkins', 'metrics'];

export type PageAnswer = { page: 200 | 404 } | { redirect: string } | null;

/** The relative URL from a path back to the root. As it is relative, it works behind any proxy's prefix. */
export const relativeRootOf = (path: string): string => '../'.repeat(path.split('/').length - 2) || './';

/** Scripts append Jenkins' suffixes, such as consoleText, to BUILD_URL. Gives the path of the same data in our API. */
function dataBehind(path: string): string | undefined {
  const [, id, suffix = ''] = /^\/builds\/(\d+)\/+(.+)$/.exec(path) ?? [];
  if (suffix === 'consoleText') return `api/v1/builds/${id}/log`;
  const artifact = /^artifact\/(.+)$/.exec(suffix)?.[1];
  return artifact && `api/v1/builds/${id}/artifacts/${artifact.replaceAll('/', '%2F')}`;
}

/** How to answer a GET that matched no route. Null leaves it to the API's 404. */
export function pageAnswerFor(path: string, fromBrowser: boolean): PageAnswer {
  const section = path.split('/')[1] ?? '';
  const data = fromBrowser ? undefined : dataBehind(path);
  if (data) return { redirect: relativeRootOf(path) + data };
  // A script that asks for Jenkins' API must get a 404, and not mistake the dashboard's page for an answer.
  if (!fromBrowser && /^\/builds\/\d+\/(?:.*\/)?(?:api|wfapi|logText)\//.test(path)) return null;
  if (SECTIONS.includes(section)) return { page: 200 };
  return fromBrowser && !NOT_OURS.includes(section) ? { page: 404 } : null;
}
