import { Injectable } from '@nestjs/common';
import { Tenant } from '../gateway/tenants/tenant.entity';
import { Database } from '../platform/database/database';

/** What jobs read from other modules' tables. */
@Injectable()
export class JobsQueries {
  constructor(private readonly database: Database) {}

  async onLossOfTenant(name: string): Promise<Tenant['onLoss']> {
    return (await this.database.manager.findOneBy(Tenant, { name }))?.onLoss ?? null;
  }
}
