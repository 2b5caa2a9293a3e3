import { Injectable } from '@nestjs/common';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { ThrottleCategory } from './throttle-category.entity';

/** The table `throttle_categories`. */
@Injectable()
export class ThrottleCategoriesRepository {
  /** Raw, as a submission waits for this whenever the cached configuration has run out. */
  all(sql: Sql): Promise<ThrottleCategory[]> {
    return sql.entities(ThrottleCategory, 'SELECT * FROM throttle_categories ORDER BY tenant, name');
  }

  ofTenant(sql: Sql, tenant: string): Promise<ThrottleCategory[]> {
    return sql.manager.find(ThrottleCategory, { where: { tenant }, order: { name: 'ASC' } });
  }

  async save(tx: Transaction, category: ThrottleCategory): Promise<void> {
    await tx.manager.upsert(ThrottleCategory, category, ['tenant', 'name']);
  }

  async delete(tx: Transaction, tenant: string, name: string): Promise<boolean> {
    return Boolean((await tx.manager.delete(ThrottleCategory, { tenant, name })).affected);
  }
}
