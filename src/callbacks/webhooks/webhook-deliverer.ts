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
import type { Delivery } from './delivery.entity';
import { SigningKeysService } from './signing-keys.service';
import { DELIVERY_BODY, destination, WEBHOOK_DELETED } from './webhook-outbox';
import { WEBHOOK_TIMEOUT_MS, WebhookSender, type WebhookSendResult } from './webhook-sender';
import { CALLBACK_URL_WEBHOOK_ID } from './webhook.entity';

const MAX_TRIES = 36;
/** Another instance sends a claimed delivery again after this. */
const LEASE_MS = WEBHOOK_TIMEOUT_MS + 5000;
const PER_RECEIVER = 8;
const PER_ORIGIN = 64;
/** The bytes of one tenant's large messages that are under way at once. */
const PER_TENANT_BYTES = 8 * MB;
const SMALL_BYTES = 32 * KB;
/** The database connections that one tenant's messages take at once. Its large ones share one. */
const PER_TENANT_CONNECTIONS = 3;
const BATCH = 64;
/** By the status in which a try leaves its delivery. */
const TRY_OUTCOMES = { delivered: 'delivered', pending: 'failed', failed: 'given_up' } as const;

/** Doubles from `firstMs` to 3,600 times that: by default from a second to an hour, for a day in all. */
export const retryDelayMs = (tries: number, firstMs: number): number => firstMs * Math.min(2 ** (tries - 1), 3600);

type Due = Pick<Delivery, 'id' | 'tenant' | 'receiver' | 'origin' | 'size'>;
type Claimed = Pick<Delivery, 'id' | 'buildId' | 'webhookId' | 'url' | 'tries' | 'createdAt'>;

/** What counts against the share of its receiver, origin or tenant. */
const SHARES = {
  receiver: { most: PER_RECEIVER, of: () => 1 },
  origin: { most: PER_ORIGIN, of: () => 1 },
  tenant: { most: PER_TENANT_BYTES, of: ({ size }: Due) => (size > SMALL_BYTES ? size : 0) },
};

/** Empties the outbox, on every instance. A receiver gets a bounded share of requests, so a dead one delays no other. */
@Injectable()
export class WebhookDeliverer implements OnModuleDestroy {
  private readonly loop: Loop;
  private readonly underWay = new Map<Due, Promise<void>>();
  private readonly turns = new KeyedMutex();

  constructor(
    private readonly events: EventCenter,
    loops: Loops,
    private readonly database: Database,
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

  private full(key: keyof typeof SHARES): string[] {
    const { most, of } = SHARES[key];
    const taken = new Map<string, number>();
    for (const due of this.underWay.keys()) taken.set(due[key], (taken.get(due[key]) ?? 0) + of(due));
    return [...taken].filter(([, share]) => share >= most).map(([value]) => value);
  }

  private async runOnce(): Promise<void> {
    if (this.standby.active) return;
    const found = await this.database.rows<Due>(
      `SELECT id, tenant, receiver, origin, size FROM deliveries FORCE INDEX (due)
       WHERE status = 'pending' AND dueAt <= ? AND receiver NOT IN (?) AND origin NOT IN (?) AND id NOT IN (?)
         AND (size <= ${SMALL_BYTES} OR tenant NOT IN (?))
       ORDER BY dueAt LIMIT ${BATCH}`,
      [
        this.clock.now(),
        ['', ...this.full('receiver')],
        ['', ...this.full('origin')],
        [...this.loop.setAside, ...[...this.underWay.keys()].map(({ id }) => id)],
        ['', ...this.full('tenant')],
      ],
    );
    for (const due of found) {
      if (this.full('receiver').includes(due.receiver) || this.full('origin').includes(due.origin)) continue;
      if (due.size > SMALL_BYTES && this.full('tenant').includes(due.tenant)) continue;
      let settled = false;
      const work = this.loop.start(due, async () => (settled = await this.deliver(due)));
      this.underWay.set(due, work);
      void work.then(() => {
        this.underWay.delete(due);
        if (settled) this.loop.wake();
      });
    }
    if (found.length === BATCH) this.loop.wake();
  }

  /** Null if another instance has it, or it is gone. */
  private async claim(id: number) {
    const claimedAt = performance.now();
    // By way of the index `due` it would lock other deliveries too, and deadlock with their settling.
    const claimed = await this.database.execute(
      `UPDATE deliveries FORCE INDEX (PRIMARY) SET dueAt = ?, tries = tries + 1
       WHERE id = ? AND status = 'pending' AND dueAt <= ?`,
      [this.clock.in(LEASE_MS), id, this.clock.now()],
    );
    if (!claimed) return null;
    const [delivery] = await this.database.rows<Claimed & { bytes: Buffer }>(
      `SELECT id, buildId, webhookId, url, tries, createdAt, CAST(${DELIVERY_BODY} AS BINARY) AS bytes
       FROM deliveries d WHERE id = ?`,
      [id],
    );
    return delivery ? { ...delivery, claimedAt } : null;
  }

  private async deliver({ id, tenant, size }: Due): Promise<boolean> {
    const turn = `${size > SMALL_BYTES ? 0 : id % PER_TENANT_CONNECTIONS} ${tenant}`;
    const delivery = await this.turns.run(turn, () => this.claim(id));
    if (!delivery) return false;
    const secrets = await this.keys.currentSecrets(tenant, delivery.webhookId);
    const url = await this.addressOf(delivery);
    if (url === null) {
      await this.settle(delivery, { status: null, error: WEBHOOK_DELETED });
      return true;
    }
    // After a long pause another instance may have sent this event and its successors.
    if (performance.now() - delivery.claimedAt > LEASE_MS - WEBHOOK_TIMEOUT_MS) return false;
    const outcome = await this.sender.send({ id, url, tenant, body: delivery.bytes }, secrets);
    await this.turns.run(turn, () => this.settle(delivery, outcome));
    return true;
  }

  /**
   * A build's transition reads the webhooks without a lock, so it may store a delivery just after its webhook was deleted or
   * given another address. Null for one that was deleted.
   */
  private async addressOf({ id, webhookId, url }: Claimed): Promise<string | null> {
    if (webhookId === CALLBACK_URL_WEBHOOK_ID) return url;
    const [webhook] = await this.database.rows<{ url: string }>('SELECT url FROM webhooks WHERE id = ?', [webhookId]);
    if (webhook && webhook.url !== url)
      await this.database.update('deliveries', destination(webhook.url), 'id = ?', [id]);
    return webhook?.url ?? null;
  }

  private async settle(
    { id, buildId, webhookId, tries, createdAt }: Claimed,
    outcome: WebhookSendResult,
  ): Promise<void> {
    const lastChance = tries >= MAX_TRIES || outcome.error === WEBHOOK_DELETED ? 'failed' : 'pending';
    const status = outcome.error ? lastChance : 'delivered';
    const pauseMs = retryDelayMs(tries, this.settings.env.JSCHED_WEBHOOK_RETRY_MS);
    this.events.record('did.tryWebhook', { outcome: TRY_OUTCOMES[status], ageMs: this.clock.msSince(createdAt) });
    if (outcome.error)
      this.log.warn('a webhook was not delivered', { deliveryId: id, buildId, tries, cause: outcome.error });
    await this.database.transaction(async (tx) => {
      const line = await tx.rows<Pick<Delivery, 'id' | 'status' | 'tries' | 'dueAt'>>(
        'SELECT id, status, tries, dueAt FROM deliveries FORCE INDEX (by_build) WHERE buildId = ? AND webhookId = ? ORDER BY sequence FOR UPDATE',
        [buildId, webhookId],
      );
      const pending = line.filter((row) => row.status === 'pending');
      if (!pending.some((row) => row.id === id && row.tries === tries)) return;
      const now = this.clock.now();
      const dueAt = status === 'pending' ? this.clock.in(pauseMs) : null;
      const deliveredAt = status === 'delivered' ? now : undefined;
      await tx.update(
        'deliveries',
        { status, dueAt, lastStatus: outcome.status, lastError: outcome.error, deliveredAt },
        'id = ?',
        [id],
      );
      const next = pending.find((row) => row.id !== id);
      if (status !== 'pending' && next && !next.dueAt)
        await tx.execute('UPDATE deliveries SET dueAt = ? WHERE id = ?', [now, next.id]);
    });
    if (status === 'pending' && pauseMs < 1000) setTimeout(this.loop.wake, pauseMs + 1).unref();
  }
}
