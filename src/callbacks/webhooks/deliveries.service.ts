import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { iso } from '../../gateway/http/fields';
import { NEWEST, pageOf } from '../../gateway/http/paging';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { DeliveriesRepository, type ListedDelivery } from './deliveries.repository';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';
import type { DeliveryDto, DeliveryPage, DeliveryQuery } from './webhooks.dto';

function show(delivery: ListedDelivery): DeliveryDto {
  const { id, buildId, webhook, url, type, sequence, status, tries, lastStatus, lastError } = delivery;
  const times = {
    nextTryAt: iso(delivery.dueAt),
    createdAt: delivery.createdAt.toISOString(),
    deliveredAt: iso(delivery.deliveredAt),
  };
  return { id, buildId, webhook, url, type, sequence, status, tries, lastStatus, lastError, ...times };
}

/** Lets a tenant list, read and resend its deliveries. */
@Injectable()
export class DeliveriesService {
  constructor(
    private readonly deliveries: DeliveriesRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  async list(tenant: string, { build, webhook, status, limit, cursor = NEWEST }: DeliveryQuery): Promise<DeliveryPage> {
    const rows = await this.deliveries.list({ tenant, beforeId: cursor, buildId: build, webhook, status }, limit + 1);
    return pageOf(rows, limit, ({ id }) => id, show);
  }

  async get(tenant: string, id: number): Promise<DeliveryDto> {
    const delivery = await this.find(tenant, id);
    return { ...show(delivery), payload: JSON.parse(delivery.body) as unknown };
  }

  /** Sends the delivery now, with its first `webhook-id` and a fresh count of tries. If it waits for an earlier event, it goes on waiting. */
  async resend(tenant: string, id: number): Promise<DeliveryDto> {
    const { webhookId, webhookUrl, url } = await this.find(tenant, id);
    if (webhookId !== CALLBACK_URL_WEBHOOK_ID && !webhookUrl)
      throw new Problem(409, 'webhook_deleted', `The webhook of delivery ${id} was deleted.`);
    await this.deliveries.restartUnlessWaiting(id, webhookUrl ?? url, this.clock.now());
    this.events.emit('delivery.due', {});
    return show(await this.find(tenant, id));
  }

  private async find(tenant: string, id: number): Promise<ListedDelivery & { body: string }> {
    const delivery = await this.deliveries.findWithBody(tenant, id);
    if (!delivery) throw Problem.notFound(`delivery ${id}`);
    return delivery;
  }
}
