import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Delivery } from '../webhooks/delivery.entity';
import { CALLBACK_URL_WEBHOOK_ID } from '../webhooks/webhook.entity';

/** All callback URLs share one range of the index, so only this many of their deliveries are looked at. */
const SAMPLE_SIZE = 1000;
const COLUMNS = 'd.webhookId, d.origin, d.url, d.tenant, d.buildId, d.lastError, d.createdAt';

/** `webhook` is the webhook's name, or null for a callback URL. */
export type FailingDelivery = Pick<
  Delivery,
  'webhookId' | 'origin' | 'url' | 'tenant' | 'buildId' | 'lastError' | 'createdAt'
> & { webhook: string | null };

/** Reads the outbox for the alert on failing webhooks, at a cost that doesn't grow with the outbox. */
@Injectable()
export class FailingDeliveriesQueries {
  constructor(private readonly database: Database) {}

  /** Of each webhook's oldest pending delivery, and the oldest to callback URLs, those whose last try failed. Oldest first. */
  oldestFailing(): Promise<FailingDelivery[]> {
    return this.database.rows(
      `SELECT ${COLUMNS}, w.name AS webhook FROM (
         SELECT MIN(id) AS id FROM deliveries FORCE INDEX (by_webhook) WHERE status = 'pending' GROUP BY webhookId, status
       ) heads STRAIGHT_JOIN deliveries d ON d.id = heads.id STRAIGHT_JOIN webhooks w ON w.id = d.webhookId
       WHERE d.lastError IS NOT NULL
       UNION ALL
       SELECT ${COLUMNS}, NULL FROM (
         SELECT id FROM deliveries FORCE INDEX (by_webhook) WHERE webhookId = ? AND status = 'pending' ORDER BY id LIMIT ${SAMPLE_SIZE}
       ) oldest STRAIGHT_JOIN deliveries d ON d.id = oldest.id WHERE d.lastError IS NOT NULL
       ORDER BY createdAt`,
      [CALLBACK_URL_WEBHOOK_ID],
    );
  }

  /** The latest deliveries of the webhook that were given up. */
  latestGivenUp(webhookId: number): Promise<Pick<Delivery, 'origin'>[]> {
    return this.database.rows(
      `SELECT origin FROM deliveries FORCE INDEX (by_webhook) WHERE webhookId = ? AND status = 'failed' ORDER BY id DESC LIMIT ${SAMPLE_SIZE}`,
      [webhookId],
    );
  }
}
