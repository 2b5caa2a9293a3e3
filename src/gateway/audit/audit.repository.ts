import { Injectable } from '@nestjs/common';
import { LessThan, MoreThanOrEqual } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { DEFAULT_TENANT } from '../http/access';
import { AuditEntry } from './audit-entry.entity';

type AuditFilter = Pick<AuditEntry, 'tenant'> &
  Partial<Pick<AuditEntry, 'action' | 'target' | 'actor'>> & { since?: Date };

@Injectable()
export class AuditRepository {
  constructor(private readonly database: Database) {}

  async insert(entries: Omit<AuditEntry, 'id'>[]): Promise<void> {
    await this.database.manager.insert(AuditEntry, entries);
  }

  /** Newest first. */
  listBefore(id: number, { since, ...exact }: AuditFilter, take: number): Promise<AuditEntry[]> {
    return this.database.manager.find(AuditEntry, {
      where: { ...exact, id: LessThan(id), ...(since && { at: MoreThanOrEqual(since) }) },
      order: { id: 'DESC' },
      take,
    });
  }

  /** Gives a removed tenant's entries to the operators, so that the next tenant of its name can't read them. */
  async moveToDefaultTenant(tx: Transaction, tenant: string): Promise<void> {
    await tx.execute(
      "UPDATE audit_entries SET details = JSON_SET(details, '$.removedTenant', ?), tenant = ? WHERE tenant = ?",
      [tenant, DEFAULT_TENANT, tenant],
    );
  }

  /** Returns how many it deleted. */
  deleteOlderThan(tx: Transaction, time: Date, limit: number): Promise<number> {
    return tx.execute('DELETE FROM audit_entries WHERE at < ? ORDER BY at LIMIT ?', [time, limit]);
  }
}
