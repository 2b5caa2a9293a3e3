import type { FastifyRequest } from 'fastify';
import { JENKINS_PREFIX } from './routed-url';

// Works out the URL under which a caller reached us, for the links in answers.

type RequestHeaders = Pick<FastifyRequest, 'headers'>;

/** The first value of a header. In a chain of proxies, that is of the proxy that the caller reached. */
const firstIn = ({ headers }: RequestHeaders, name: string) =>
  String(headers[name] ?? '')
    .split(',')[0]
    ?.trim() || undefined;

const forwarded = (request: RequestHeaders, key: string) =>
  new RegExp(`(?:^|;)\\s*${key}="?([^";]+)`, 'i').exec(firstIn(request, 'forwarded') ?? '')?.[1] ??
  firstIn(request, `x-forwarded-${key}`);

function withSlash(text = ''): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return `${origin}${pathname.replace(/\/+$/, '')}/`;
}

/**
 * The scheduler's root URL as the caller reached it, with a last slash. Like Jenkins, this trusts any proxy's headers:
 * they change only what their own sender is told.
 */
export function siteUrlOf(request: RequestHeaders, publicUrl: string): string {
  const stated = new URL(publicUrl);
  const [given, port] = [forwarded(request, 'host') ?? request.headers.host, firstIn(request, 'x-forwarded-port')];
  const host = port && !/:\d+$/.test(given ?? '') ? `${given}:${port}` : given;
  const isStated = withSlash(`${stated.protocol}//${host}`) === `${stated.origin}/`;
  const scheme = forwarded(request, 'proto') ?? (isStated ? stated.protocol.slice(0, -1) : 'http');
  const prefix = firstIn(request, 'x-forwarded-prefix') ?? (isStated ? stated.pathname : '');
  return (given && withSlash(`${scheme}://${host}/${prefix.replace(/^\/+/, '')}`)) || `${publicUrl}/`;
}

/** The URL that stands for Jenkins' root. A proxy that adds our prefix itself sends its own URL in `X-Jenkins-Base`. */
export const jenkinsUrlOf = (request: RequestHeaders, publicUrl: string): string =>
  withSlash(firstIn(request, 'x-jenkins-base')) ?? `${siteUrlOf(request, publicUrl)}${JENKINS_PREFIX.slice(1)}/`;
