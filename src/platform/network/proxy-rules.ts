import ipaddr from 'ipaddr.js';
import { bareHost } from './hosts';

/** What HTTPS_PROXY, HTTP_PROXY and NO_PROXY say. */
export interface ProxyRules {
  https?: URL;
  http?: URL;
  direct: HostPattern[];
}

/** Takes a name or an address. */
export type HostPattern = (host: string, port?: number) => boolean;

/** The proxy would take these for its own machine. */
export const ALWAYS_DIRECT = 'localhost,127.0.0.1,::1';

const normalName = (host: string) => host.toLowerCase().replace(/\.$/, '');

function matcherOf(entry: string): (host: string) => boolean {
  if (entry === '*') return () => true;
  const range = entry.includes('/') ? entry : `${entry}/${entry.includes(':') ? 128 : 32}`;
  if (ipaddr.isValidCIDR(range)) {
    const [base, bits] = ipaddr.parseCIDR(range);
    return (host) => {
      const address = ipaddr.isValid(host) && ipaddr.process(host);
      return address && address.kind() === base.kind() && address.match(base, bits);
    };
  }
  const domain = normalName(entry.replace(/^\*?\./, ''));
  return (host) => !ipaddr.isValid(host) && `.${normalName(host)}`.endsWith(`.${domain}`);
}

/** From a list of domains, addresses and ranges, each with an optional port, or `*`. A domain includes its subdomains. */
export function parseHostPatterns(text: string): HostPattern[] {
  return (text.match(/[^\s,]+/g) ?? []).map((entry) => {
    const [, withoutPort = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
    const matches = matcherOf(bareHost(withoutPort));
    return (host, port) => (!onlyPort || Number(onlyPort) === port) && matches(bareHost(host));
  });
}

/** As for curl, the scheme may be left out. */
export function parseProxyUrl(text: string): URL {
  const url = new URL(text.includes('://') ? text : `http://${text}`);
  if (!/^https?:$/.test(url.protocol)) throw new TypeError('not an HTTP proxy');
  // Throws for a bad escape.
  decodeURIComponent(url.username + url.password);
  return url;
}

export interface Destination {
  /** `http:` goes by HTTP_PROXY, and all else by HTTPS_PROXY. */
  protocol: string;
  host: string;
  port: number;
}

/** Undefined if the destination is reached directly. */
export function proxyFor({ https, http, direct }: ProxyRules, { protocol, host, port }: Destination): URL | undefined {
  const proxy = protocol === 'http:' ? http : https;
  return proxy && !direct.some((matches) => matches(host, port)) ? proxy : undefined;
}
