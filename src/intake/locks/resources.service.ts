import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { type NamePageQuery, pageInSteps } from '../../gateway/http/paging';
import { type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, etagOf, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { Database } from '../../platform/database/database';
import { lockTenant } from '../../platform/database/locks';
import type { Resource } from '../../scheduler/locks/resource.entity';
import { ResourcesRepository } from '../../scheduler/locks/resources.repository';
import type { ResourceBody, ResourceDto, ResourcePage } from './locks.dto';

const MAX_PER_TENANT = 1000;

function show({ name, description, labels, properties, reservedBy }: Omit<Resource, 'id' | 'tenant'>): ResourceDto {
  const shown = { name, description, labels, properties, reservedBy };
  return { ...shown, etag: etagOf(shown) };
}

const fieldsOf = ({ reservedBy, ...rest }: ResourceBody, old?: Resource) => ({
  ...rest,
  reservedBy: (reservedBy === undefined ? old?.reservedBy : reservedBy) || null,
});

/** Lets a tenant define its lockable resources. */
@Injectable()
export class ResourcesService {
  constructor(
    private readonly database: Database,
    private readonly resources: ResourcesRepository,
    private readonly events: EventCenter,
  ) {}

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<ResourcePage> {
    const page = await pageInSteps<Resource>(
      { limit, step: 100 },
      ({ name }) => name,
      (take, last) => this.resources.pageAfter(tenant, last?.name ?? cursor, take),
    );
    return { ...page, items: page.items.map(show) };
  }

  async get(tenant: string, name: string): Promise<ResourceDto> {
    const [resource] = await this.resources.named(tenant, [name]);
    if (!resource) throw Problem.notFound(`resource "${name}"`);
    return show(resource);
  }

  async plan(tenant: string, name: string, body: ResourceBody): Promise<Plan> {
    const [old] = await this.resources.named(tenant, [name]);
    return planOf(old ? { ...old } : null, fieldsOf(body, old));
  }

  async save(tenant: string, name: string, body: ResourceBody, expected: Precondition): Promise<ResourceDto> {
    const saved = await this.database.transaction(async (tx) => {
      await lockTenant(tx, tenant);
      const [old] = await this.resources.named(tenant, [name], tx);
      checkPrecondition(expected, old ? show(old).etag : null, `The resource "${name}"`);
      if (!old && (await this.resources.count(tx, tenant)) >= MAX_PER_TENANT)
        throw new Problem(409, 'limit', `The tenant is at its limit of ${MAX_PER_TENANT} resources. Delete one first.`);
      const fields = fieldsOf(body, old);
      await (old ? this.resources.update(tx, old.id, fields) : this.resources.insert(tx, { tenant, name, ...fields }));
      return show({ name, ...fields });
    });
    this.events.emit('locks.changed', {});
    return saved;
  }

  async remove(tenant: string, name: string): Promise<void> {
    if (!(await this.resources.delete(tenant, name))) throw Problem.notFound(`resource "${name}"`);
    this.events.emit('locks.changed', {});
  }
}
