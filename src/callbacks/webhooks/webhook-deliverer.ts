import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Standby } from '../../platform/leadership/standby';
import { Log } from '../../platform/logging/log';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { KeyedMutex } from '../../platform/util/keyed-mutex';
import { KB, MB } from '../../platform/util/sizes';
import { DeliveriesRepository, type DeliveryToSend, type DueDelivery } from './deliveries.repository';
import { WEBHOOK_DELETED } from './delivery.entity';
import { SigningKeysService } from './signing-keys.service';
import { WEBHOOK_TIMEOUT_MS, WebhookSender, type WebhookSendResult } from './webhook-sender';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';
import { WebhooksRepository } from './webhooks.repository';

const MAX_TRIES = 36;
/** Another instance sends a claimed delivery again after this. */
const CLAIM_MS = WEBHOOK_TIMEOUT_MS + 5000;
/** A message of more bytes than this is large. */
const SMALL_BYTES = 32 * KB;
/** The database connections that one tenant's messages take at once. Its large messages share one connection. */
const CONNECTIONS_PER_TENANT = 3;
const BATCH_SIZE = 64;
/** The metric's label, by the status in which a try leaves its delivery. */
const TRY_OUTCOMES = { delivered: 'delivered', pending: 'failed', failed: 'given_up' } as const;

/** What may be under way at once: requests to one receiver and to one origin, and bytes of one tenant's large messages. */
const LIMITS = {
  receiver: { max: 8, costOf: () => 1 },
  origin: { max: 64, costOf: () => 1 },
  tenant: { max: 8 * MB, costOf: ({ size }: DueDelivery) => (size > SMALL_BYTES ? size : 0) },
};

/** Doubles from `firstMs` to 3,600 times that: by default from a second to an hour, for a day in all. */
const retryDelayMs = (tries: number, firstMs: number): number => firstMs * Math.min(2 ** (tries - 1), 3600);

/** Sends the outbox's deliveries, on every instance. The requests to each receiver are limited, so a dead receiver delays no other. */
@Injectable()
export class WebhookDeliverer implements OnModuleDestroy {
  private readonly loop: Loop;
  private readonly underWay = new Map<DueDelivery, Promise<void>>();
  private readonly connections = new KeyedMutex();

  constructor(
    private readonly events: EventCenter,
    loops: Loops,
    private readonly database: Database,
    private readonly deliveries: DeliveriesRepository,
    private readonly webhooks: WebhooksRepository,
    private readonly keys: SigningKeysService,
    private readonly sender: WebhookSender,
    private readonly standby: Standby,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.loop = loops.onEveryInstance({ name: 'delivering webhooks', item: 'delivery', everyMs: 1000 }, () =>
      this.runOnce(),
    );
    events.on('delivery.due', this.loop.wake);
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.race([Promise.all(this.underWay.values()), delay(1000, undefined, { ref: false })]);
  }

  /** The receivers, origins or tenants that have reached their limit. */
  private atLimit(key: keyof typeof LIMITS): string[] {
    const { max, costOf } = LIMITS[key];
    const costs = new Map<string, number>();
    for (const due of this.underWay.keys()) costs.set(due[key], (costs.get(due[key]) ?? 0) + costOf(due));
    return [...costs].filter(([, cost]) => cost >= max).map(([value]) => value);
  }

  private async runOnce(): Promise<void> {
    if (this.standby.active) return;
    const except = {
      ids: [...this.loop.setAside, ...[...this.underWay.keys()].map(({ id }) => id)],
      receivers: this.atLimit('receiver'),
      origins: this.atLimit('origin'),
      tenants: this.atLimit('tenant'),
      smallBytes: SMALL_BYTES,
    };
    const found = await this.deliveries.findDue(this.clock.now(), except, BATCH_SIZE);
    for (const due of found) {
      if (this.atLimit('receiver').includes(due.receiver) || this.atLimit('origin').includes(due.origin)) continue;
      if (due.size > SMALL_BYTES && this.atLimit('tenant').includes(due.tenant)) continue;
      let tried = false;
      const work = this.loop.start(due, async () => (tried = await this.deliver(due)));
      this.underWay.set(due, work);
      void work.then(() => {
        this.underWay.delete(due);
        if (tried) this.loop.wake();
      });
    }
    if (found.length === BATCH_SIZE) this.loop.wake();
  }

  /** Returns whether a result was recorded. */
  private async deliver({ id, tenant, size }: DueDelivery): Promise<boolean> {
    const connection = `${size > SMALL_BYTES ? 0 : id % CONNECTIONS_PER_TENANT} ${tenant}`;
    const delivery = await this.connections.run(connection, () => this.claim(id));
    if (!delivery) return false;
    const secrets = await this.keys.currentSecrets(tenant, delivery.webhookId);
    const url = await this.currentUrlOf(delivery);
    if (url === null) {
      await this.recordResult(delivery, { status: null, error: WEBHOOK_DELETED }, { isLastTry: true });
      return true;
    }
    // If this process stalled, the claim may run out during the request, and another instance may have sent later events.
    if (performance.now() - delivery.claimedAt > CLAIM_MS - WEBHOOK_TIMEOUT_MS) return false;
    const result = await this.sender.send({ id, url, tenant, body: delivery.bytes }, secrets);
    const isLastTry = delivery.tries >= MAX_TRIES;
    await this.connections.run(connection, () => this.recordResult(delivery, result, { isLastTry }));
    return true;
  }

  /** Null if another instance has claimed the delivery, or it is gone. */
  private async claim(id: number): Promise<(DeliveryToSend & { claimedAt: number }) | null> {
    const claimedAt = performance.now();
    if (!(await this.deliveries.claimIfDue(id, this.clock.now(), this.clock.in(CLAIM_MS)))) return null;
    const delivery = await this.deliveries.findToSend(id);
    return delivery ? { ...delivery, claimedAt } : null;
  }

  /**
   * A build's transition reads the webhooks without a lock, so it may store a delivery just after the webhook was deleted or
   * given another address. Null if the webhook was deleted.
   */
  private async currentUrlOf({ id, webhookId, url }: DeliveryToSend): Promise<string | null> {
    if (webhookId === CALLBACK_URL_WEBHOOK_ID) return url;
    const current = await this.webhooks.urlOf(webhookId);
    if (current !== null && current !== url) await this.deliveries.redirect(id, current);
    return current;
  }

  /** Once a delivery has arrived or been given up, the build's next event for the same webhook becomes due. */
  private async recordResult(
    { id, buildId, webhookId, tries, createdAt }: DeliveryToSend,
    { status: lastStatus, error: lastError }: WebhookSendResult,
    { isLastTry }: { isLastTry: boolean },
  ): Promise<void> {
    const afterFailure = isLastTry ? 'failed' : 'pending';
    const status = lastError ? afterFailure : 'delivered';
    const pauseMs = retryDelayMs(tries, this.settings.env.JSCHED_WEBHOOK_RETRY_MS);
    this.events.record('metric.webhookTried', { outcome: TRY_OUTCOMES[status], ageMs: this.clock.msSince(createdAt) });
    if (lastError) this.log.warn('a webhook was not delivered', { deliveryId: id, buildId, tries, cause: lastError });
    await this.database.transaction(async (tx) => {
      const pending = (await this.deliveries.lockInOrder(tx, buildId, webhookId)).filter(
        (row) => row.status === 'pending',
      );
      // Another try, or a request to resend it, has overtaken this try.
      if (!pending.some((row) => row.id === id && row.tries === tries)) return;
      const now = this.clock.now();
      const dueAt = status === 'pending' ? this.clock.in(pauseMs) : null;
      const deliveredAt = status === 'delivered' ? now : undefined;
      await this.deliveries.updateLocked(tx, id, { status, dueAt, lastStatus, lastError, deliveredAt });
      const next = pending.find((row) => row.id !== id);
      if (status !== 'pending' && next && !next.dueAt) await this.deliveries.updateLocked(tx, next.id, { dueAt: now });
    });
    if (status === 'pending' && pauseMs < 1000) setTimeout(this.loop.wake, pauseMs + 1).unref();
  }
}
