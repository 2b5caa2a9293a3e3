import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EventCenter } from '../../events/event-center';
import { Settings } from '../../platform/config/settings';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { TtlCache } from '../../platform/util/ttl-cache';
import { DEFAULT_TENANT } from '../http/access';
import type { Caller } from '../http/caller';
import { Problem } from '../http/problem';
import { TenantsRepository } from '../tenants/tenants.repository';
import { TokensRepository, type TokenWithTenant } from '../tenants/tokens.repository';
import { RateLimitStorage } from './rate-limit-storage';

/** The longest that a revoked token works on an instance that missed the event. */
const CACHE_MS = 2000;
const WRONG_TOKENS = { limit: 20, windowMs: 10_000 };
const MOST_KEPT = 10_000;

/** Says who holds a token. */
@Injectable()
export class Authenticator {
  private readonly adminHash: string;
  private readonly cache = new TtlCache<string, TokenWithTenant | undefined>(CACHE_MS);
  /** Tokens that people chose, and that have worked here. They pass even from an address that is throttled for wrong tokens. */
  private readonly knownGood = new LRUCache<string, true>({ max: MOST_KEPT });
  private readonly throttledUntil = new LRUCache<string, number>({ max: MOST_KEPT });

  constructor(
    settings: Settings,
    events: EventCenter,
    private readonly tenants: TenantsRepository,
    private readonly tokens: TokensRepository,
    private readonly rateLimitStorage: RateLimitStorage,
    private readonly clock: Clock,
  ) {
    this.adminHash = sha256(settings.env.JSCHED_ADMIN_TOKEN);
    events.on('token.changed', () => this.cache.clear());
  }

  identify(token: string, address: string): Promise<Caller> {
    return this.identifyBy(token, address, async (hash) => (hash === this.adminHash ? ADMIN : this.issuedTo(hash)));
  }

  /** Slows down the guessing of any secret. `holderOf` gives its caller, or what is wrong with it. */
  async identifyBy(
    token: string,
    address: string,
    holderOf: (hash: string) => Promise<Caller | string>,
  ): Promise<Caller> {
    const hash = sha256(token);
    const pauseMs = (this.throttledUntil.get(address) ?? 0) - performance.now();
    // An issued token can't be guessed, so only those that people choose need the pause to protect them.
    const isChosen = !/^jst_[\w-]{43}$/.test(token);
    if (pauseMs > 0 && isChosen && !this.knownGood.has(hash)) throw tooManyWrong(pauseMs / 1000);
    const caller = await holderOf(hash);
    if (typeof caller === 'string') throw await this.refuse(caller, address);
    if (isChosen) this.knownGood.set(hash, true);
    return caller;
  }

  /** An operator may act in another tenant. */
  async actIn(caller: Caller, tenant: string): Promise<Caller> {
    if (tenant === caller.tenant) return caller;
    if (!caller.operator) throw new Problem(403, 'forbidden', 'X-Tenant needs an admin token of the tenant "default".');
    if (!(await this.tenants.find(tenant))) throw Problem.notFound(`tenant "${tenant}", which X-Tenant names`);
    return { ...caller, tenant };
  }

  /** The caller, or what is wrong with the token. */
  private async issuedTo(hash: string): Promise<Caller | string> {
    const token = await this.cache.get(hash, () => this.tokens.findByHash(hash));
    if (!token) return 'The token is not known.';
    if (token.revokedAt) return 'The token was revoked. Ask an admin for another.';
    if (token.expiresAt && token.expiresAt <= this.clock.now())
      return 'The token has expired. Ask an admin for another.';
    if (token.tenantDisabled) throw new Problem(403, 'tenant_disabled', `The tenant "${token.tenant}" is disabled.`);
    const { tenant, role, id } = token;
    return {
      tenant,
      role,
      operator: role === 'admin' && tenant === DEFAULT_TENANT,
      tokenId: id,
      name: `${tenant}/${token.name}`,
      groups: token.groups ?? [],
      pod: token.pod ?? undefined,
    };
  }

  private async refuse(detail: string, address: string): Promise<Problem> {
    const { remaining, seconds } = await this.rateLimitStorage.count({ key: `wrong:${address}`, ...WRONG_TOKENS });
    if (remaining >= 0) return new Problem(401, 'unauthorized', detail);
    this.throttledUntil.set(address, performance.now() + seconds * 1000);
    return tooManyWrong(seconds);
  }
}

const ADMIN: Caller = {
  tenant: DEFAULT_TENANT,
  role: 'admin',
  operator: true,
  tokenId: null,
  name: 'JSCHED_ADMIN_TOKEN',
  groups: [],
};

const tooManyWrong = (seconds: number) =>
  new Problem(
    429,
    'rate_limited',
    'Too many wrong tokens came from this address. Check the token, and wait.',
  ).retryAfter(seconds);
