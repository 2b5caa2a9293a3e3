import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { type NamePageQuery, pageInSteps } from '../../gateway/http/paging';
import { hide, type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, etagOf, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockTenant } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { SigningKey } from './signing-key.entity';
import { SigningKeysService } from './signing-keys.service';
import { WebhookAddressPolicy } from './webhook-address-policy';
import { destination, WEBHOOK_DELETED } from './webhook-outbox';
import { CALLBACK_URL_WEBHOOK_ID, Webhook } from './webhook.entity';
import type { RotationBody, RotationDto, WebhookBody, WebhookDto, WebhookPage } from './webhooks.dto';

const MAX_PER_TENANT = 100;
const OVERLAP_SECONDS = 86_400;

const show = ({ id, name, url, events, jobs, createdAt }: Webhook): WebhookDto => ({
  name,
  url,
  events,
  jobs,
  createdAt: createdAt.toISOString(),
  etag: etagOf(id, url, events, jobs),
});

/** A tenant's subscriptions. */
@Injectable()
export class WebhooksService {
  constructor(
    private readonly database: Database,
    private readonly policy: WebhookAddressPolicy,
    private readonly keys: SigningKeysService,
    private readonly clock: Clock,
  ) {}

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<WebhookPage> {
    const page = await pageInSteps<Webhook>(
      { limit, step: 25 },
      ({ name }) => name,
      (take, last) =>
        this.database.manager.find(Webhook, {
          where: { tenant, name: MoreThan(last?.name ?? cursor) },
          order: { name: 'ASC' },
          take,
        }),
    );
    return { ...page, items: page.items.map(show) };
  }

  async get(tenant: string, name: string): Promise<WebhookDto> {
    return show(await this.find(tenant, name));
  }

  async plan(tenant: string, name: string, { url, events, jobs, secret }: WebhookBody): Promise<Plan> {
    await this.policy.check('url', url, tenant);
    const old = await this.database.manager.findOneBy(Webhook, { tenant, name });
    const before = old && { ...show(old), secret: (await this.keys.currentSecrets(tenant, old.id))[0] };
    return planOf(before, { url, events, jobs, ...(secret && { secret }) }, { secret: hide });
  }

  /** Deliveries that haven't arrived follow the webhook to its new address. */
  async save(
    tenant: string,
    name: string,
    { url, events, jobs, secret }: WebhookBody,
    expected: Precondition,
  ): Promise<WebhookDto> {
    await this.policy.check('url', url, tenant);
    return this.database.transaction(async (tx) => {
      await lockTenant(tx, tenant);
      const old = await tx.manager.findOneBy(Webhook, { tenant, name });
      checkPrecondition(expected, old && show(old).etag, `The webhook "${name}"`);
      if (!old && (await tx.manager.countBy(Webhook, { tenant })) >= MAX_PER_TENANT) {
        throw new Problem(409, 'limit', `The tenant is at its limit of ${MAX_PER_TENANT} webhooks. Delete one first.`);
      }
      const saved = await tx.manager.save(Webhook, {
        id: old?.id,
        createdAt: old?.createdAt ?? this.clock.now(),
        tenant,
        name,
        url,
        events,
        jobs,
      } as Webhook);
      if (old && old.url !== url) {
        await tx.update('deliveries', destination(url), "webhookId = ? AND status IN ('pending', 'failed')", [old.id]);
      }
      const key =
        old && !secret ? undefined : await this.keys.rotate(tx, tenant, saved.id, { secret, overlap: OVERLAP_SECONDS });
      return { ...show(saved), secret: key?.secret };
    });
  }

  async remove(tenant: string, name: string): Promise<void> {
    const { id } = await this.find(tenant, name);
    await this.database.transaction(async (tx) => {
      // Or a save that has read it would store it again.
      await lockTenant(tx, tenant);
      await tx.manager.delete(Webhook, { id });
      await tx.manager.delete(SigningKey, { tenant, webhookId: id });
      await tx.execute(
        "UPDATE deliveries SET status = 'failed', dueAt = NULL, lastError = ? WHERE webhookId = ? AND status = 'pending'",
        [WEBHOOK_DELETED, id],
      );
    });
  }

  /** A subscription that names a job stays with it. One with a `*` goes by names alone. */
  async followJobRename(tx: Transaction, tenant: string, from: string, to: string): Promise<void> {
    await lockTenant(tx, tenant);
    const isOld = (name: string) => jobNameKey(name) === jobNameKey(from);
    for (const { id, jobs } of await tx.manager.findBy(Webhook, { tenant })) {
      if (jobs.some(isOld))
        await tx.manager.update(Webhook, { id }, { jobs: jobs.map((name) => (isOld(name) ? to : name)) });
    }
  }

  /** Without a name, rotates the secret of the tenant's callback URLs. */
  async rotate(tenant: string, name: string | null, body: RotationBody): Promise<RotationDto> {
    const webhookId = name === null ? CALLBACK_URL_WEBHOOK_ID : (await this.find(tenant, name)).id;
    return this.database.transaction((tx) => this.keys.rotate(tx, tenant, webhookId, body));
  }

  private async find(tenant: string, name: string): Promise<Webhook> {
    const webhook = await this.database.manager.findOneBy(Webhook, { tenant, name });
    if (!webhook) throw Problem.notFound(`webhook "${name}"`);
    return webhook;
  }
}
