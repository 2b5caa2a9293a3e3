import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { EventCenter } from '../../events/event-center';
import { DEFAULT_TENANT } from '../http/caller';
import { type NamePageQuery, pageOf } from '../http/paging';
import { type Plan, planOf } from '../http/plan';
import { checkPrecondition, etagOf, type Precondition } from '../http/precondition';
import { Problem } from '../http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockPlacement, lockConfiguration } from '../../platform/database/locks';
import { isReferenced } from '../../platform/database/database-errors';
import { type Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { sharingTenants } from './tenants.queries';
import { Tenant } from './tenant.entity';
import { TENANT_DEFAULTS, type TenantBody, type TenantDto, type TenantPage } from './tenants.dto';

const NEW_TENANT = { ...TENANT_DEFAULTS, disabled: false, shared: false };

function show(tenant: Tenant): TenantDto {
  const { createdAt, shared, ...rest } = tenant;
  return {
    ...rest,
    shared: shared ?? true,
    sharingConfirmed: shared !== null,
    createdAt: createdAt.toISOString(),
    etag: etagOf(tenant),
  };
}

function checkBody(name: string, { disabled }: TenantBody): void {
  if (name === DEFAULT_TENANT && disabled)
    throw Problem.field('disabled', 'must be false for "default", whose admins operate the fleet');
}

type Forget = (tx: Transaction, tenant: string) => Promise<unknown>;

@Injectable()
export class TenantsService {
  private readonly forgetters: Forget[] = [];

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  async list({ limit, cursor }: NamePageQuery): Promise<TenantPage> {
    const rows = await this.database.manager.find(Tenant, {
      where: { name: MoreThan(cursor) },
      order: { name: 'ASC' },
      take: limit + 1,
    });
    return pageOf(rows, limit, ({ name }) => name, show);
  }

  async get(name: string): Promise<TenantDto> {
    const tenant = await this.database.manager.findOneBy(Tenant, { name });
    if (!tenant) throw Problem.notFound(`tenant "${name}"`);
    return show(tenant);
  }

  sharing(sql: Sql = this.database): ReturnType<typeof sharingTenants> {
    return sharingTenants(sql);
  }

  async plan(name: string, body: TenantBody): Promise<Plan> {
    checkBody(name, body);
    const before = await this.database.manager.findOneBy(Tenant, { name });
    return before ? planOf({ ...before }, { ...body }) : planOf(null, { ...NEW_TENANT, ...body });
  }

  async save(name: string, body: TenantBody, expected: Precondition = {}): Promise<TenantDto> {
    checkBody(name, body);
    const saved = await this.database.transaction(async (tx) => {
      await lockConfiguration(tx);
      if (body.shared === false) await lockPlacement(tx);
      const old = await tx.manager.findOneBy(Tenant, { name });
      checkPrecondition(expected, old && show(old).etag, `The tenant "${name}"`);
      if (!old) await tx.insert('tenants', [{ name, ...NEW_TENANT, ...body, createdAt: this.clock.now() }]);
      else if (Object.keys(body).length > 0) await tx.update('tenants', body, 'name = ?', [name]);
      return tx.manager.findOneByOrFail(Tenant, { name });
    });
    this.changed();
    return show(saved);
  }

  /** For a later module that refers to tenants by name, so that the next tenant of that name inherits nothing. */
  onRemoval(forget: Forget): void {
    this.forgetters.push(forget);
  }

  /** Its tokens and webhooks go with it. */
  async remove(name: string): Promise<void> {
    if (name === DEFAULT_TENANT) throw new Problem(409, 'in_use', 'The tenant "default" can\'t be removed.');
    try {
      await this.database.transaction(async (tx) => {
        await lockConfiguration(tx);
        if (!(await tx.execute('DELETE FROM tenants WHERE name = ?', [name])))
          throw Problem.notFound(`tenant "${name}"`);
        for (const forget of this.forgetters) await forget(tx, name);
      });
    } catch (error) {
      if (!isReferenced(error)) throw error;
      const detail = `The tenant "${name}" has jobs or their history, which are kept. Disable it instead.`;
      throw new Problem(409, 'in_use', detail);
    }
    this.changed();
  }

  private changed(): void {
    // First, as the controllers and pools that name no tenants serve those that share.
    this.events.emit('controller.changed', { controllerId: 0 });
    this.events.emit('pool.changed', {});
    this.events.emit('token.changed', {});
    this.events.emit('rules.changed', {});
  }
}
