import type { LookupAddress } from 'node:dns';
import { isIP } from 'node:net';
import { hostname } from 'node:os';

/** What the machine's own files say about names. */
export interface NameRules {
  hosts: Map<string, LookupAddress[]>;
  search: string[];
  /** A name with fewer dots is tried in the search domains first. */
  ndots: number;
}

const linesOf = (text: string) =>
  text.split('\n').map((line) =>
    line
      .replace(/[#;].*/, '')
      .trim()
      .toLowerCase()
      .split(/\s+/),
  );

/** From the texts of /etc/hosts and /etc/resolv.conf. */
export function readNameRules(hostsText: string, resolverText: string): NameRules {
  const ownDomain = /\.(.+)/.exec(hostname())?.slice(1) ?? [];
  const rules: NameRules = { hosts: new Map(), search: ownDomain, ndots: 1 };
  for (const [address = '', ...names] of linesOf(hostsText)) {
    const family = isIP(address);
    if (family)
      for (const name of names) rules.hosts.set(name, [...(rules.hosts.get(name) ?? []), { address, family }]);
  }
  for (const [keyword, ...values] of linesOf(resolverText)) {
    if (keyword === 'search' || keyword === 'domain') rules.search = values.filter((domain) => domain !== '.');
    if (keyword === 'options') rules.ndots = Number(/\bndots:(\d+)/.exec(values.join(' '))?.[1] ?? rules.ndots);
  }
  return rules;
}

/** The full names to ask for, in their order. */
export function candidatesFor(name: string, { search, ndots }: Omit<NameRules, 'hosts'>): string[] {
  if (name.endsWith('.')) return [name];
  const searched = search.map((domain) => `${name}.${domain}`);
  return name.split('.').length > ndots ? [name, ...searched] : [...searched, name];
}
