import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { iso } from '../../gateway/http/fields';
import { NEWEST, pageOf } from '../../gateway/http/paging';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import type { Delivery } from './delivery.entity';
import { DELIVERY_BODY, destination } from './webhook-outbox';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';
import type { DeliveryDto, DeliveryPage, DeliveryQuery } from './webhooks.dto';

type Row = Delivery & { webhook: string | null; webhookUrl: string | null };

const COLUMNS = `d.id, d.buildId, d.webhookId, d.url, d.type, d.sequence, d.status, d.tries, d.dueAt, d.lastStatus,
  d.lastError, d.createdAt, d.deliveredAt, w.name AS webhook, w.url AS webhookUrl`;
const TABLES = 'deliveries d LEFT JOIN webhooks w ON w.id = d.webhookId';

function show(row: Row): DeliveryDto {
  const { id, buildId, webhook, url, type, sequence, status, tries, lastStatus, lastError } = row;
  const times = {
    nextTryAt: iso(row.dueAt),
    createdAt: row.createdAt.toISOString(),
    deliveredAt: iso(row.deliveredAt),
  };
  return { id, buildId, webhook, url, type, sequence, status, tries, lastStatus, lastError, ...times };
}

/** The outbox, as its tenant sees it. */
@Injectable()
export class DeliveriesService {
  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  async list(tenant: string, { build, webhook, status, limit, cursor = NEWEST }: DeliveryQuery): Promise<DeliveryPage> {
    const [where, values] = whereAll({
      'd.tenant = ?': tenant,
      'd.id < ?': cursor,
      'd.buildId = ?': build,
      'w.name = ?': webhook,
      'd.status = ?': status,
    });
    const rows = await this.database.rows<Row>(
      `SELECT ${COLUMNS} FROM ${TABLES} WHERE ${where} ORDER BY d.id DESC LIMIT ?`,
      [...values, limit + 1],
    );
    return pageOf(rows, limit, ({ id }) => id, show);
  }

  async get(tenant: string, id: number): Promise<DeliveryDto> {
    const row = await this.find(tenant, id);
    return { ...show(row), payload: JSON.parse(row.body) as unknown };
  }

  /** Sends it now, with its first `webhook-id` and a fresh count of tries; one that waits for an earlier event keeps its turn. */
  async resend(tenant: string, id: number): Promise<DeliveryDto> {
    const row = await this.find(tenant, id);
    if (row.webhookId !== CALLBACK_URL_WEBHOOK_ID && !row.webhookUrl)
      throw new Problem(409, 'webhook_deleted', `The webhook of delivery ${id} was deleted.`);
    const again = { status: 'pending', tries: 0, dueAt: this.clock.now(), ...destination(row.webhookUrl ?? row.url) };
    await this.database.update('deliveries', again, "id = ? AND (status <> 'pending' OR dueAt IS NOT NULL)", [id]);
    this.events.emit('delivery.due', {});
    return show(await this.find(tenant, id));
  }

  private async find(tenant: string, id: number): Promise<Row & { body: string }> {
    const [row] = await this.database.rows<Row & { body: string }>(
      `SELECT ${COLUMNS}, ${DELIVERY_BODY} AS body FROM ${TABLES} WHERE d.id = ? AND d.tenant = ?`,
      [id, tenant],
    );
    if (!row) throw Problem.notFound(`delivery ${id}`);
    return row;
  }
}
