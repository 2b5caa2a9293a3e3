import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { Tenant } from './tenant.entity';

@Injectable()
export class TenantsRepository {
  constructor(private readonly database: Database) {}

  find(name: string, sql: Sql = this.database): Promise<Tenant | null> {
    return sql.manager.findOneBy(Tenant, { name });
  }

  findAll(sql: Sql = this.database): Promise<Tenant[]> {
    return sql.manager.find(Tenant);
  }

  listAfter(name: string, take: number): Promise<Tenant[]> {
    return this.database.manager.find(Tenant, { where: { name: MoreThan(name) }, order: { name: 'ASC' }, take });
  }

  /** In the order of their names, so that two transactions can't deadlock. */
  async lockAll(tx: Transaction, names: string[]): Promise<void> {
    await tx.rows('SELECT name FROM tenants WHERE name IN (?) ORDER BY name FOR UPDATE', [names]);
  }

  async insert(tx: Transaction, tenant: Partial<Tenant>): Promise<void> {
    await tx.manager.insert(Tenant, tenant);
  }

  async update(tx: Transaction, name: string, changes: Partial<Tenant>): Promise<void> {
    await tx.manager.update(Tenant, { name }, changes);
  }

  /** Returns false if there is no such tenant. */
  async delete(tx: Transaction, name: string): Promise<boolean> {
    return (await tx.manager.delete(Tenant, { name })).affected === 1;
  }
}
