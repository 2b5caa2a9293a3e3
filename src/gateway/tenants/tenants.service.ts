import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { isReferenced } from '../../platform/database/database-errors';
import { lockConfiguration, lockPlacement } from '../../platform/database/locks';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { DEFAULT_TENANT } from '../http/access';
import { type NamePageQuery, pageOf } from '../http/paging';
import { type Plan, planOf } from '../http/plan';
import { checkPrecondition, etagOf, type Precondition } from '../http/precondition';
import { Problem } from '../http/problem';
import type { Tenant } from './tenant.entity';
import { TENANT_DEFAULTS, type TenantBody, type TenantDto, type TenantPage } from './tenants.dto';
import { sharingTenants } from './tenants.queries';
import { TenantsRepository } from './tenants.repository';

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

type RemovalListener = (tx: Transaction, tenant: string) => Promise<unknown>;

/** Creates, edits and removes tenants. */
@Injectable()
export class TenantsService {
  private readonly removalListeners: RemovalListener[] = [];

  constructor(
    private readonly database: Database,
    private readonly repository: TenantsRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  async list({ limit, cursor }: NamePageQuery): Promise<TenantPage> {
    const rows = await this.repository.listAfter(cursor, limit + 1);
    return pageOf(rows, limit, ({ name }) => name, show);
  }

  async get(name: string): Promise<TenantDto> {
    const tenant = await this.repository.find(name);
    if (!tenant) throw Problem.notFound(`tenant "${name}"`);
    return show(tenant);
  }

  sharing(sql: Sql = this.database): ReturnType<typeof sharingTenants> {
    return sharingTenants(sql);
  }

  async plan(name: string, body: TenantBody): Promise<Plan> {
    checkBody(name, body);
    const before = await this.repository.find(name);
    return before ? planOf({ ...before }, { ...body }) : planOf(null, { ...NEW_TENANT, ...body });
  }

  async save(name: string, body: TenantBody, expected: Precondition = {}): Promise<TenantDto> {
    checkBody(name, body);
    const saved = await this.database.transaction(async (tx) => {
      await lockConfiguration(tx);
      if (body.shared === false) await lockPlacement(tx);
      const old = await this.repository.find(name, tx);
      checkPrecondition(expected, old && show(old).etag, `The tenant "${name}"`);
      if (!old) await this.repository.insert(tx, { name, ...NEW_TENANT, ...body, createdAt: this.clock.now() });
      else if (Object.keys(body).length > 0) await this.repository.update(tx, name, body);
      return (await this.repository.find(name, tx)) as Tenant;
    });
    this.changed();
    return show(saved);
  }

  /** A later module that refers to tenants by name cleans up here, so that the next tenant of that name inherits nothing. */
  onRemoval(listener: RemovalListener): void {
    this.removalListeners.push(listener);
  }

  /** The tenant's tokens and webhooks are deleted with it. */
  async remove(name: string): Promise<void> {
    if (name === DEFAULT_TENANT) throw new Problem(409, 'in_use', 'The tenant "default" can\'t be removed.');
    try {
      await this.database.transaction(async (tx) => {
        await lockConfiguration(tx);
        if (!(await this.repository.delete(tx, name))) throw Problem.notFound(`tenant "${name}"`);
        for (const listener of this.removalListeners) await listener(tx, name);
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
