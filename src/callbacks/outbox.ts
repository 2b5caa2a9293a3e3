import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { jobNameKey } from '../jenkins/job-name';
import { Clock } from '../platform/clock';
import { digest } from '../platform/secrets';
import type { Transaction } from '../platform/transaction';
import { CALLBACK_URL } from './callback.entities';
import type { EventType } from './callbacks.dto';

/** The last error of the deliveries that it left. */
export const WEBHOOK_DELETED = 'the webhook was deleted';

export interface Announcement {
  type: EventType;
  tenant: string;
  buildId: number;
  /** Counts the build's events from 1. */
  sequence: number;
  callbackUrl: string | null;
  /** Called only if someone listens. */
  data: () => Promise<{ job: string } | undefined>;
}

export function subscribes(filter: { events: string[]; jobs: string[] }, type: string, job: string): boolean {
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
export class Outbox {
  constructor(
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Stores an event's deliveries in the transaction of the change that it tells of. */
  async add(tx: Transaction, event: Announcement): Promise<void> {
    const { type, tenant, buildId, sequence, callbackUrl } = event;
    const webhooks = await tx.rowsFor<{ id: number; tenant: string; url: string; events: string; jobs: string }>(
      'SELECT id, tenant, url, events, jobs FROM webhooks WHERE tenant IN (?)',
      'tenant',
      tenant,
    );
    const data = callbackUrl || webhooks.length > 0 ? await event.data() : undefined;
    if (!data) return;
    const targets = [
      ...(callbackUrl ? [{ id: CALLBACK_URL, url: callbackUrl }] : []),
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
    const rows = targets.map((target) => {
      const waits = earlier.some(({ webhookId, status }) => webhookId === target.id && status === 'pending');
      const turn = { status: 'pending', dueAt: waits ? null : now, createdAt: now };
      return { tenant, buildId, webhookId: target.id, sequence, type, body, ...destination(target.url), ...turn };
    });
    await tx.add('deliveries', rows);
    tx.afterCommit(() => this.events.emit('delivery.due', {}));
  }
}
