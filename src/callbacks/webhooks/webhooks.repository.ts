import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { Webhook } from './webhook.entity';

/** A webhook's filters as the JSON text that they are stored as. */
export type UnparsedWebhook = Pick<Webhook, 'id' | 'tenant' | 'url'> & { events: string; jobs: string };

/** The table `webhooks`. */
@Injectable()
export class WebhooksRepository {
  constructor(private readonly database: Database) {}

  pageAfter(tenant: string, afterName: string, take: number): Promise<Webhook[]> {
    return this.database.manager.find(Webhook, {
      where: { tenant, name: MoreThan(afterName) },
      order: { name: 'ASC' },
      take,
    });
  }

  findByName(tenant: string, name: string, sql: Sql = this.database): Promise<Webhook | null> {
    return sql.manager.findOneBy(Webhook, { tenant, name });
  }

  ofTenant(tx: Transaction, tenant: string): Promise<Webhook[]> {
    return tx.manager.findBy(Webhook, { tenant });
  }

  /**
   * Runs for every event of a build, so the calls in one transaction share a SELECT. The filters are not parsed, as the
   * caller first checks their size.
   */
  ofTenantBatched(tx: Transaction, tenant: string): Promise<UnparsedWebhook[]> {
    return tx.rowsFor('SELECT id, tenant, url, events, jobs FROM webhooks WHERE tenant IN (?)', 'tenant', tenant);
  }

  /** Null if the webhook was deleted. Raw, as it runs for every try of a delivery. */
  async urlOf(id: number): Promise<string | null> {
    const [webhook] = await this.database.rows<Pick<Webhook, 'url'>>('SELECT url FROM webhooks WHERE id = ?', [id]);
    return webhook?.url ?? null;
  }

  count(tx: Transaction, tenant: string): Promise<number> {
    return tx.manager.countBy(Webhook, { tenant });
  }

  async insert(tx: Transaction, webhook: Omit<Webhook, 'id'>): Promise<Webhook> {
    return { ...webhook, id: await tx.insertMany(Webhook, [webhook]) };
  }

  async update(tx: Transaction, id: number, changes: Partial<Webhook>): Promise<void> {
    await tx.manager.update(Webhook, { id }, changes);
  }

  async delete(tx: Transaction, id: number): Promise<void> {
    await tx.manager.delete(Webhook, { id });
  }
}
