import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';
import { bareHost } from '../network/hosts';
import { checkOptions, hasTlsOptions, TLS_OPTIONS, type TlsAccess, tlsAccessOf, UrlFault } from './tls';

export interface DatabaseAddress {
  host: string;
  port: number;
  socket: string | null;
  username: string;
  password: string;
  database: string;
  tls: TlsAccess | null;
  allowPublicKeyRetrieval: boolean;
}

function truthOf({ searchParams }: URL, option: string): boolean | undefined {
  const value = searchParams.get(option)?.toLowerCase();
  if (value !== undefined && value !== 'true' && value !== 'false')
    throw new UrlFault(`must have true or false for its option "${option}"`);
  return value === undefined ? undefined : value === 'true';
}

export function parseDatabaseUrl(text: string): DatabaseAddress {
  const url = new URL(text);
  const database = decodeURIComponent(url.pathname.slice(1));
  if (url.protocol !== 'mysql:' || !url.hostname || !database) throw new TypeError('not a database URL');
  checkOptions(url, ['ssl', ...TLS_OPTIONS, 'socket', 'allowPublicKeyRetrieval']);
  const encrypted = truthOf(url, 'ssl') ?? hasTlsOptions(url);
  if (!encrypted && hasTlsOptions(url)) throw new UrlFault('has options for TLS beside ssl=false');
  return {
    host: bareHost(url.hostname),
    port: Number(url.port || 3306),
    socket: url.searchParams.get('socket'),
    username: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database,
    tls: encrypted ? tlsAccessOf(url) : null,
    allowPublicKeyRetrieval: truthOf(url, 'allowPublicKeyRetrieval') ?? false,
  };
}

export function parseRedisUrl(text: string): RedisOptions {
  // A list of hosts is no URL, so all but the last are taken out before parsing.
  const otherHosts = /^rediss?\+sentinel:\/\/(?:[^/]*@)?([^/@]*,)/.exec(text)?.[1] ?? '';
  const url = new URL(text.replace(otherHosts, ''));
  const [known, encrypted, bySentinel] = /^redis(s)?(\+sentinel)?:$/.exec(url.protocol) ?? [];
  const path = url.pathname.split('/').slice(1);
  if (!known || !url.hostname || (bySentinel && !path[0])) throw new TypeError('not a Redis URL');
  checkOptions(url, [...TLS_OPTIONS, ...(bySentinel ? ['sentinelUsername', 'sentinelPassword'] : ['socket'])]);
  if (!encrypted && hasTlsOptions(url))
    throw new UrlFault(`has options for TLS, so it must begin with rediss${bySentinel ?? ''}://`);
  const tls = encrypted ? tlsAccessOf(url) : undefined;
  const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  const database = (part: string | undefined) => {
    if (part && !/^\d+$/.test(part)) throw new TypeError('not a database number');
    return Number(part ?? 0);
  };

  if (bySentinel) {
    const sentinels = `${otherHosts}${url.host}`.split(',').map((host) => new URL(`redis://${host}`));
    return {
      ...login,
      name: decodeURIComponent(path[0] ?? ''),
      db: database(path[1]),
      sentinels: sentinels.map((sentinel) => ({
        host: bareHost(sentinel.hostname),
        port: Number(sentinel.port || 26_379),
      })),
      sentinelUsername: url.searchParams.get('sentinelUsername') ?? undefined,
      sentinelPassword: url.searchParams.get('sentinelPassword') ?? undefined,
      failoverDetector: true,
      ...(tls && { tls, sentinelTLS: tls, enableTLSForSentinelMode: true }),
    };
  }
  const [host, socket] = [bareHost(url.hostname), url.searchParams.get('socket')];
  return {
    ...login,
    db: database(path[0]),
    ...(socket ? { path: socket } : { host, port: Number(url.port || 6379) }),
    // Node sends no name unless it is given one, and hosted servers choose their certificate by it.
    ...(tls && { tls: isIP(host) ? tls : { servername: host, ...tls } }),
  };
}
