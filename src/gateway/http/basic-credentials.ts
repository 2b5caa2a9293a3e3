/**
 * Reads Basic authentication. We never ask for it with a challenge, because a browser would then keep the credentials, and
 * send them along with a form that another site posts.
 */
export function basicCredentials(authorization = ''): { user: string; token: string } | undefined {
  const [, coded] = /^basic\s+(\S+)\s*$/i.exec(authorization) ?? [];
  const [, user = '', token] = /^([^:]*):(.*)$/s.exec(Buffer.from(coded ?? '', 'base64').toString()) ?? [];
  return token === undefined ? undefined : { user: user.trim(), token: token.trim() };
}
