import { PERMALINKS } from '../../../builds/lifecycle/run-results';

export const JENKINS_PREFIX = '/jenkins';

const namesRun = (word = '') => /^\d+$/.test(word) || Object.hasOwn(PERMALINKS, word);

/**
 * Scripts append Jenkins' suffixes to BUILD_URL, and these are routed to Jenkins' API. A suffix that the dashboard
 * serves too is left to it, unless a Jenkins client asks.
 */
function behindBuildUrl(url: string, authorization: string): string {
  const [, id, suffix = ''] = /^\/builds\/(\d+)\/+(.+)/s.exec(url) ?? [];
  const isOurs = id && (/^(api|logText)\//.test(suffix) || /^basic\s/i.test(authorization));
  return isOurs ? `${JENKINS_PREFIX}/queue/item/${id}/executable/${suffix}` : url;
}

/**
 * Rewrites a Jenkins URL so that a route can match it: `job/a/job/b/7/stop` becomes `job/a%2Fb/run/7/stop`. Like
 * Jenkins, it ignores doubled slashes, and the view through which a job is reached.
 */
export function routedUrl(url: string, authorization = ''): string {
  if (!url.startsWith(`${JENKINS_PREFIX}/`)) return behindBuildUrl(url, authorization);
  const [path = ''] = url.split('?', 1);
  const words = path.split('/').filter(Boolean).slice(1);
  const names: string[] = [];
  let at = 0;
  for (; words[at + 1] !== undefined; at += 2) {
    if (words[at] === 'job') names.push(String(words[at + 1]));
    else if (words[at] !== 'view' || words[at + 2] !== 'job') break;
  }
  const item = names.length > 0 ? ['job', names.join('%2F'), ...(namesRun(words[at]) ? ['run'] : [])] : [];
  return [JENKINS_PREFIX, ...item, ...words.slice(at)].join('/') + url.slice(path.length);
}
