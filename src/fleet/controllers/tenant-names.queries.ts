import { Injectable } from '@nestjs/common';
import { Tenant } from '../../gateway/tenants/tenant.entity';
import { Database } from '../../platform/database/database';

/** Reads which tenants exist, so that a controller which is kept for a missing one can be shown with a warning. */
@Injectable()
export class TenantNamesQueries {
  constructor(private readonly database: Database) {}

  async all(): Promise<Set<string>> {
    const tenants = await this.database.manager.find(Tenant, { select: { name: true } });
    return new Set(tenants.map(({ name }) => name));
  }
}
