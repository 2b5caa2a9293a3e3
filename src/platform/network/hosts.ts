import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';

/** An IPv6 address is in brackets in a URL, and bare everywhere else. */
export const bareHost = (host: string): string => host.replace(/^\[|\]$/g, '');

/** `0.0.0.0` and `::` are for listening. Others reach such a server at an address of the machine. */
export function reachableHost(host: string): string {
  if (!ipaddr.isValid(host) || ipaddr.process(host).range() !== 'unspecified') return host;
  const addresses = Object.values(networkInterfaces())
    .flatMap((ofInterface) => ofInterface ?? [])
    .filter(({ address }) => !['loopback', 'linkLocal'].includes(ipaddr.parse(address).range()));
  const usable = addresses.find(({ family }) => family === 'IPv4') ?? (host.includes(':') ? addresses[0] : undefined);
  return usable?.address ?? '127.0.0.1';
}

export const hostInUrl = (host: string): string => (host.includes(':') ? `[${host}]` : host);
