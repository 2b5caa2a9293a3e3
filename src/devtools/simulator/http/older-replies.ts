import { oops, type Reply } from './reply';
import type { Request } from './request';

const NEWER_HEADERS = ['Allow', 'X-Required-Permission', 'X-You-Are-Authenticated-As'];

/** The reply as the version that is played sends it. The routes answer as the newest does. */
export function asVersionReplies(newest: Reply, { jenkins, base }: Request): Reply {
  const { hasNotFoundPage, hasNewerHeaders } = jenkins.settings.traits;
  const reply = (!hasNotFoundPage && newest.withoutNotFoundPage) || newest;
  if (hasNewerHeaders) return reply;
  if (reply.status === 409) return oops(409);
  if (reply.status === 400 && String(reply.body).includes('is not parameterized')) return oops();
  const headers = Object.fromEntries(Object.entries(reply.headers).filter(([name]) => !NEWER_HEADERS.includes(name)));
  if (headers['Location']?.startsWith('/')) headers['Location'] = new URL(base).origin + headers['Location'];
  if (headers['WWW-Authenticate']) headers['WWW-Authenticate'] = 'Basic realm="Jenkins"';
  return { ...reply, headers };
}
