import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { sizeOf } from '../../platform/util/sizes';
import { DeliveriesRepository } from './deliveries.repository';
import { destinationOf } from './delivery.entity';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';
import type { WebhookEventType } from './webhooks.dto';
import { type UnparsedWebhook, WebhooksRepository } from './webhooks.repository';

export interface OutboxEvent {
  type: WebhookEventType;
  tenant: string;
  buildId: number;
  /** Counts the build's events from 1. */
  sequence: number;
  callbackUrl: string | null;
  /** About how many bytes `data` has. */
  size: number;
  /** Called only if the tenant has webhooks or the build has a callback URL. */
  data: () => Promise<{ job: string } | undefined>;
}

function subscribes(webhook: UnparsedWebhook, type: string, job: string): boolean {
  const filter = { events: JSON.parse(webhook.events) as string[], jobs: JSON.parse(webhook.jobs) as string[] };
  const key = jobNameKey(job);
  const covers = (pattern: string) => (pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern);
  return (
    (filter.events.length === 0 || filter.events.includes(type)) &&
    (filter.jobs.length === 0 || filter.jobs.map(jobNameKey).some(covers))
  );
}

/** Stores the events of builds for `WebhookDeliverer` to send, so that no event is lost or sent for a change that failed. */
@Injectable()
export class WebhookOutbox {
  constructor(
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Stores an event's deliveries in the transaction of the change that caused it. */
  async add(tx: Transaction, event: OutboxEvent): Promise<void> {
    const { type, tenant, buildId, sequence, callbackUrl } = event;
    const webhooks = await this.webhooks.ofTenantBatched(tx, tenant);
    if (!callbackUrl && webhooks.length === 0) return;
    tx.countBytes(tenant, event.size + sizeOf(webhooks));
    const data = await event.data();
    if (!data) return;
    const targets = [
      ...(callbackUrl ? [{ id: CALLBACK_URL_WEBHOOK_ID, url: callbackUrl }] : []),
      ...webhooks.filter((webhook) => subscribes(webhook, type, data.job)),
    ];
    if (targets.length === 0) return;

    const now = this.clock.now();
    const body = JSON.stringify({ type, timestamp: now.toISOString(), sequence, data });
    const earlier = await this.deliveries.lockOfBuild(tx, buildId);
    // A webhook gets a build's events in order, so a delivery is not due while an earlier one is pending.
    const waiting = new Set(earlier.filter(({ status }) => status === 'pending').map(({ webhookId }) => webhookId));
    const sharesBody = targets.length > 1;
    if (sharesBody) await this.deliveries.saveSharedBody(tx, { buildId, sequence, body, createdAt: now });
    const common = { tenant, buildId, sequence, type, body: sharesBody ? '' : body, size: Buffer.byteLength(body) };
    await this.deliveries.add(
      tx,
      targets.map(({ id, url }) => ({
        ...common,
        ...destinationOf(url),
        webhookId: id,
        status: 'pending',
        dueAt: waiting.has(id) ? null : now,
        createdAt: now,
      })),
    );
    tx.afterCommit(() => this.events.emit('delivery.due', {}));
  }
}
