import { Injectable } from '@nestjs/common';
import { In, MoreThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { Resource, type ResourceState } from './resource.entity';

/** The table `resources`. */
@Injectable()
export class ResourcesRepository {
  constructor(private readonly database: Database) {}

  /** Of the tenants, or of all, in the order in which they were defined. */
  states(tenants?: string[]): Promise<(ResourceState & { tenant: string })[]> {
    return this.database.manager.find(Resource, {
      select: { id: true, tenant: true, name: true, labels: true, reservedBy: true },
      where: tenants ? { tenant: In(tenants) } : {},
      order: { id: 'ASC' },
    });
  }

  pageAfter(tenant: string, afterName: string, take: number): Promise<Resource[]> {
    const where = { tenant, name: MoreThan(afterName) };
    return this.database.manager.find(Resource, { where, order: { name: 'ASC' }, take });
  }

  named(tenant: string, names: string[], sql: Sql = this.database): Promise<Resource[]> {
    return sql.manager.findBy(Resource, { tenant, name: In(names) });
  }

  count(tx: Transaction, tenant: string): Promise<number> {
    return tx.manager.countBy(Resource, { tenant });
  }

  async insert(tx: Transaction, resource: Omit<Resource, 'id'>): Promise<void> {
    await tx.insertMany(Resource, [resource]);
  }

  async update(tx: Transaction, id: number, changes: Partial<Resource>): Promise<void> {
    await tx.manager.update(Resource, { id }, changes);
  }

  async delete(tenant: string, name: string): Promise<boolean> {
    return Boolean((await this.database.manager.delete(Resource, { tenant, name })).affected);
  }
}
