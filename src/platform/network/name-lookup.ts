import type { LookupAddress } from 'node:dns';
import { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { isIP, type LookupFunction } from 'node:net';
import { callbackify } from 'node:util';
import { Injectable } from '@nestjs/common';
import fastq, { type queueAsPromised } from 'fastq';
import { TtlCache } from '../util/ttl-cache';
import { bareHost } from './hosts';
import { candidatesFor, type NameRules, readNameRules } from './name-rules';

/** A server that is silent is given 1, 2 and 4 s. */
const RESOLVER_TIMEOUTS = { timeout: 1000, tries: 3 };
const SETUP_MS = 1000;
/** How many look-ups one owner may have under way. The site's name server takes only so many too. */
const PER_OWNER = 32;
/** A look-up that has waited this long for its turn is dropped, as its caller has given up. */
const LONGEST_WAIT_MS = 10_000;
/** After these answers the next search domain is tried. */
const REFUSALS = new Set(['ENOTFOUND', 'ENODATA', 'ESERVFAIL', 'EREFUSED', 'EBADNAME']);

interface Question {
  name: string;
  askedAt: number;
}

class NameUnresolved extends Error {
  constructor(
    name: string,
    readonly code: 'ENOTFOUND' | 'EAI_AGAIN',
  ) {
    super(code === 'ENOTFOUND' ? `the name ${name} is not known` : `no name server answers for ${name}`);
  }
}

/**
 * Finds the addresses of names that tenants and their builds choose. `dns.lookup` would wait for a silent name server in
 * one of two threads that the whole process shares. This reads the same two files, and waits in no thread.
 */
@Injectable()
export class NameLookup {
  /** Without `servers`, those of the machine are asked. */
  sources: { hostsFile: string; resolverFile: string; servers?: string[] } = {
    hostsFile: '/etc/hosts',
    resolverFile: '/etc/resolv.conf',
  };

  private readonly setup = new TtlCache<null, NameRules & { resolver: Resolver }>(SETUP_MS);
  private readonly queues = new Map<string, queueAsPromised<Question, LookupAddress[]>>();
  private readonly underWay = new Map<string, Promise<LookupAddress[]>>();

  /** Gives at least one address. One owner's look-ups delay no other owner's. */
  addressesOf(owner: string, host: string): Promise<LookupAddress[]> {
    const name = bareHost(host).toLowerCase();
    if (isIP(name)) return Promise.resolve([{ address: name, family: isIP(name) }]);
    const key = `${owner} ${name}`;
    const finding = this.underWay.get(key) ?? this.find(owner, name).finally(() => this.underWay.delete(key));
    this.underWay.set(key, finding);
    return finding;
  }

  /** For a socket that has `autoSelectFamily`. */
  forSockets(owner: string): LookupFunction {
    return (host, _, done) => callbackify(() => this.addressesOf(owner, host))(done);
  }

  private async find(owner: string, name: string): Promise<LookupAddress[]> {
    const listed = (await this.current()).hosts.get(name.replace(/\.$/, ''));
    if (listed) return listed;
    if (/(^|\.)localhost\.?$/.test(name)) return [{ address: '127.0.0.1', family: 4 }];
    const queue = this.queues.get(owner) ?? fastq.promise((question: Question) => this.ask(question), PER_OWNER);
    this.queues.set(owner, queue);
    queue.drain = () => this.queues.delete(owner);
    return queue.push({ name, askedAt: performance.now() });
  }

  private async ask({ name, askedAt }: Question): Promise<LookupAddress[]> {
    if (performance.now() - askedAt > LONGEST_WAIT_MS) throw new NameUnresolved(name, 'EAI_AGAIN');
    const { resolver, ...rules } = await this.current();
    const codes = new Set<string>();
    const none = ({ code = '' }: NodeJS.ErrnoException): string[] => (codes.add(code), []);
    const wasSilent = () => [...codes].some((code) => !REFUSALS.has(code));
    for (const candidate of candidatesFor(name, rules)) {
      // As in the C library, silence ends the search, but the name itself is still tried.
      if (wasSilent() && candidate !== name) continue;
      const found = await Promise.all([
        resolver.resolve4(candidate).catch(none),
        resolver.resolve6(candidate).catch(none),
      ]);
      if (found.flat().length > 0) return found.flat().map((address) => ({ address, family: isIP(address) }));
    }
    throw new NameUnresolved(name, wasSilent() || codes.has('ESERVFAIL') ? 'EAI_AGAIN' : 'ENOTFOUND');
  }

  /** A resolver learns the machine's servers when it is made, so it is made anew with the rest. */
  private current() {
    return this.setup.get(null, async () => {
      const { hostsFile, resolverFile, servers } = this.sources;
      const textOf = (file: string) => readFile(file, 'utf8').catch(() => '');
      const resolver = new Resolver(RESOLVER_TIMEOUTS);
      if (servers) resolver.setServers(servers);
      return { ...readNameRules(await textOf(hostsFile), await textOf(resolverFile)), resolver };
    });
  }
}
