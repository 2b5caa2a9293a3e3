import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { EventCenter } from '../events/event-center';
import { DEFAULT_TENANT } from '../gateway/caller';
import { type NamePageQuery, pageOf } from '../gateway/paging';
import { type Plan, planOf } from '../gateway/plan';
import { Problem } from '../gateway/problem';
import { Clock } from '../platform/clock';
import { Database } from '../platform/database';
import { isReferenced } from '../platform/sql';
import { Tenant } from './tenant.entity';
import type { TenantBody, TenantDto, TenantPage } from './tenants.dto';

const show = ({ createdAt, ...tenant }: Tenant): TenantDto => ({ ...tenant, createdAt: createdAt.toISOString() });

@Injectable()
export class Tenants {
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

  async plan(name: string, body: TenantBody): Promise<Plan> {
    if (name === DEFAULT_TENANT && body.disabled)
      throw Problem.field('disabled', 'must be false for "default", whose admins operate the fleet');
    const before = await this.database.manager.findOneBy(Tenant, { name });
    return planOf(before && { ...show(before) }, { ...body });
  }

  async save(name: string, body: TenantBody): Promise<TenantDto> {
    await this.plan(name, body);
    await this.database.manager
      .createQueryBuilder()
      .insert()
      .into(Tenant)
      .values({ name, ...body, createdAt: this.clock.now() })
      .orUpdate(Object.keys(body))
      .updateEntity(false)
      .execute();
    this.events.emit('token.changed', {});
    this.events.emit('rules.changed', {});
    return this.get(name);
  }

  /** Its tokens and webhooks go with it. */
  async remove(name: string): Promise<void> {
    if (name === DEFAULT_TENANT) throw new Problem(409, 'in_use', 'The tenant "default" can\'t be removed.');
    await this.get(name);
    await this.database.manager.delete(Tenant, { name }).catch((error: unknown) => {
      if (!isReferenced(error)) throw error;
      throw new Problem(
        409,
        'in_use',
        `The tenant "${name}" has jobs or their history, which are kept. Disable it instead.`,
      );
    });
    this.events.emit('token.changed', {});
  }
}
