import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { sha256 } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { DEFAULT_TENANT } from '../http/access';
import { iso } from '../http/fields';
import { type IdPageQuery, NEWEST, pageOf } from '../http/paging';
import { Problem } from '../http/problem';
import type { ExpiryBody, NewTokenDto, TokenBody, TokenDto, TokenPage } from './tenants.dto';
import type { Token } from './token.entity';
import { TokensRepository } from './tokens.repository';

export const newToken = (): string => `jst_${randomBytes(32).toString('base64url')}`;

/** Issues, lists, expires and revokes a tenant's tokens. */
@Injectable()
export class TokensService {
  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly repository: TokensRepository,
    private readonly clock: Clock,
  ) {}

  async list(tenant: string, { limit, cursor = NEWEST }: IdPageQuery): Promise<TokenPage> {
    const rows = await this.repository.listBefore(tenant, cursor, limit + 1);
    const holders = await this.repository.countAdmissions(rows.map(({ id }) => id));
    return pageOf(
      rows,
      limit,
      ({ id }) => id,
      (row) => this.show(row, holders),
    );
  }

  async create(tenant: string, body: TokenBody): Promise<NewTokenDto> {
    const { name, role, groups } = body;
    if (role === 'enrolment' && tenant !== DEFAULT_TENANT) {
      throw Problem.field('role', 'may be enrolment only in the tenant "default", which owns the fleet');
    }
    if (role !== 'enrolment' && body.controllers !== undefined)
      throw Problem.field('controllers', 'is only for the role enrolment');
    const createdAt = this.clock.now();
    const expiresAt = this.expiry(body);
    if (expiresAt && expiresAt <= createdAt) throw Problem.field('expiresAt', 'is in the past');
    const token = newToken();
    const row = {
      tenant,
      name,
      role,
      groups: groups ?? null,
      controllers: role === 'enrolment' ? (body.controllers ?? 1) : null,
      hash: sha256(token),
      createdAt,
      expiresAt,
      revokedAt: null,
      pod: null,
    };
    const id = await this.repository.insert(this.database, row);
    return { ...this.show({ ...row, id }, new Map()), token };
  }

  /** Without a time, the token expires now. A token that has expired is never brought back. */
  expire(tenant: string, id: number, body: ExpiryBody): Promise<TokenDto> {
    return this.change(tenant, id, ({ expiresAt }) => {
      const wanted = this.expiry(body);
      const now = this.clock.now();
      if (!expiresAt || expiresAt > now) return { expiresAt: wanted ?? now };
      if (wanted) throw new Problem(409, 'already_expired', `Token ${id} has expired. Make a new one.`);
      return { expiresAt };
    });
  }

  revoke(tenant: string, id: number): Promise<TokenDto> {
    return this.change(tenant, id, (token) => ({ revokedAt: token.revokedAt ?? this.clock.now() }));
  }

  private async change(tenant: string, id: number, changes: (token: Token) => Partial<Token>): Promise<TokenDto> {
    const token = await this.repository.find(tenant, id);
    if (!token) throw Problem.notFound(`token ${id}`);
    const changed = changes(token);
    await this.repository.update(id, changed);
    this.events.emit('token.changed', {});
    return this.show(Object.assign(token, changed), await this.repository.countAdmissions([id]));
  }

  private expiry({ expiresAt, expiresIn }: ExpiryBody): Date | null {
    if (expiresAt && expiresIn) throw Problem.field('expiresIn', 'says the same as expiresAt; send one of them');
    return expiresAt ?? (expiresIn ? this.clock.in(expiresIn * 1000) : null);
  }

  private show(token: Token, holders: Map<number, number>): TokenDto {
    const { id, tenant, name, role, groups, controllers, createdAt, expiresAt, revokedAt } = token;
    const unrevoked = expiresAt && expiresAt <= this.clock.now() ? 'expired' : 'active';
    const state = revokedAt ? 'revoked' : unrevoked;
    return {
      id,
      tenant,
      name,
      role,
      groups: groups ?? [],
      controllers,
      admitted: controllers && Math.min(controllers, holders.get(id) ?? 0),
      state,
      createdAt: createdAt.toISOString(),
      expiresAt: iso(expiresAt),
      revokedAt: iso(revokedAt),
    };
  }
}
