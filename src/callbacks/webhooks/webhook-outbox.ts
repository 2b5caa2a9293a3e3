import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { digest } from '../../platform/crypto/digest';
import { Clock } from '../../platform/database/clock';
import { overwriting, type Transaction } from '../../platform/database/transaction';
import { sizeOf } from '../../platform/util/sizes';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';
import type { WebhookEventType } from './webhooks.dto';

/** The last error of the deliveries that it left. */
export const WEBHOOK_DELETED = 'the webhook was deleted';

/** Selects the body of the delivery `d`. An event with several deliveries stores it once, apart from them. */
export const DELIVERY_BODY = `IF(d.body <> '', d.body,
  (SELECT e.body FROM event_bodies e WHERE e.buildId = d.buildId AND e.sequence = d.sequence))`;

export interface OutboxEvent {
  type: WebhookEventType;
  tenant: string;
  buildId: number;
  /** Counts the build's events from 1. */
  sequence: number;
  callbackUrl: string | null;
  /** About how many bytes `data` has. */
  size: number;
  /** Called only if someone listens. */
  data: () => Promise<{ job: string } | undefined>;
}

function subscribes(filter: { events: string[]; jobs: string[] }, type: string, job: string): boolean {
  const key = jobNameKey(job);
  const covers = (pattern: string) => (pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern);
  return (
    (filter.events.length === 0 || filter.events.includes(type)) &&
    (filter.jobs.length === 0 || filter.jobs.map(jobNameKey).some(covers))
  );
}

/** The columns of a delivery that say where it goes. The two digests bound how many are sent there at once. */
export function destination(url: string) {
  const { origin, pathname } = new URL(url);
  return { url, receiver: digest(origin, pathname), origin: digest(origin) };
}

@Injectable()
export class WebhookOutbox {
  constructor(
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Stores an event's deliveries in the transaction of the change that it tells of. */
  async add(tx: Transaction, event: OutboxEvent): Promise<void> {
    const { type, tenant, buildId, sequence, callbackUrl } = event;
    const webhooks = await tx.rowsFor<{ id: number; tenant: string; url: string; events: string; jobs: string }>(
      'SELECT id, tenant, url, events, jobs FROM webhooks WHERE tenant IN (?)',
      'tenant',
      tenant,
    );
    if (!callbackUrl && webhooks.length === 0) return;
    tx.countBytes(tenant, event.size + sizeOf(webhooks));
    const data = await event.data();
    if (!data) return;
    const targets = [
      ...(callbackUrl ? [{ id: CALLBACK_URL_WEBHOOK_ID, url: callbackUrl }] : []),
      ...webhooks.filter(({ events, jobs }) =>
        subscribes({ events: JSON.parse(events) as string[], jobs: JSON.parse(jobs) as string[] }, type, data.job),
      ),
    ];
    if (targets.length === 0) return;

    const now = this.clock.now();
    const body = JSON.stringify({ type, timestamp: now.toISOString(), sequence, data });
    // The lock makes an earlier delivery that is being settled wait for our rows, which it then releases.
    const earlier = await tx.rowsFor<{ buildId: number; webhookId: number; status: string }>(
      'SELECT buildId, webhookId, status FROM deliveries FORCE INDEX (by_build) WHERE buildId IN (?) FOR UPDATE',
      'buildId',
      buildId,
    );
    const behind = new Set(earlier.filter(({ status }) => status === 'pending').map(({ webhookId }) => webhookId));
    const several = targets.length > 1;
    // A dump from before there was this table leaves its rows in place when it is loaded, and builds then repeat events.
    const shared = { body, createdAt: now };
    if (several) await tx.upsert('event_bodies', [{ buildId, sequence, ...shared }], overwriting(shared));
    const text = { body: several ? '' : body, size: Buffer.byteLength(body) };
    const rows = targets.map((target) => {
      const turn = { status: 'pending', dueAt: behind.has(target.id) ? null : now, createdAt: now };
      return { tenant, buildId, webhookId: target.id, sequence, type, ...text, ...destination(target.url), ...turn };
    });
    await tx.add('deliveries', rows);
    tx.afterCommit(() => this.events.emit('delivery.due', {}));
  }
}
