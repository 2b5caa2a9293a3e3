import { Injectable } from '@nestjs/common';
import { type NamePageQuery, pageInSteps } from '../../gateway/http/paging';
import { hide, type Plan, planOf } from '../../gateway/http/plan';
import { checkPrecondition, etagOf, type Precondition } from '../../gateway/http/precondition';
import { Problem } from '../../gateway/http/problem';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { lockTenant } from '../../platform/database/locks';
import type { Transaction } from '../../platform/database/transaction';
import { DeliveriesRepository } from './deliveries.repository';
import { WEBHOOK_DELETED } from './delivery.entity';
import { SigningKeysRepository } from './signing-keys.repository';
import { SigningKeysService } from './signing-keys.service';
import { WebhookAddressPolicy } from './webhook-address-policy';
import { CALLBACK_URL_WEBHOOK_ID, type Webhook } from './webhook.entity';
import type { RotationBody, RotationDto, WebhookBody, WebhookDto, WebhookPage } from './webhooks.dto';
import { WebhooksRepository } from './webhooks.repository';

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

/** Lets a tenant manage its webhooks and their secrets. */
@Injectable()
export class WebhooksService {
  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
    private readonly storedKeys: SigningKeysRepository,
    private readonly policy: WebhookAddressPolicy,
    private readonly keys: SigningKeysService,
    private readonly clock: Clock,
  ) {}

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<WebhookPage> {
    const page = await pageInSteps<Webhook>(
      { limit, step: 25 },
      ({ name }) => name,
      (take, last) => this.webhooks.pageAfter(tenant, last?.name ?? cursor, take),
    );
    return { ...page, items: page.items.map(show) };
  }

  async get(tenant: string, name: string): Promise<WebhookDto> {
    return show(await this.find(tenant, name));
  }

  async plan(tenant: string, name: string, { url, events, jobs, secret }: WebhookBody): Promise<Plan> {
    await this.policy.check('url', url, tenant);
    const old = await this.webhooks.findByName(tenant, name);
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
      const old = await this.webhooks.findByName(tenant, name, tx);
      checkPrecondition(expected, old && show(old).etag, `The webhook "${name}"`);
      if (!old && (await this.webhooks.count(tx, tenant)) >= MAX_PER_TENANT) {
        throw new Problem(409, 'limit', `The tenant is at its limit of ${MAX_PER_TENANT} webhooks. Delete one first.`);
      }
      const given = { url, events, jobs };
      const saved = old
        ? { ...old, ...given }
        : await this.webhooks.insert(tx, { tenant, name, ...given, createdAt: this.clock.now() });
      if (old) await this.webhooks.update(tx, old.id, given);
      if (old && old.url !== url) await this.deliveries.redirectUndelivered(tx, old.id, url);
      const key =
        old && !secret ? undefined : await this.keys.rotate(tx, tenant, saved.id, { secret, overlap: OVERLAP_SECONDS });
      return { ...show(saved), secret: key?.secret };
    });
  }

  async remove(tenant: string, name: string): Promise<void> {
    const { id } = await this.find(tenant, name);
    await this.database.transaction(async (tx) => {
      // Without the lock, a save that has just read the webhook could store a secret for it afterwards.
      await lockTenant(tx, tenant);
      await this.webhooks.delete(tx, id);
      await this.storedKeys.delete(tx, tenant, id);
      await this.deliveries.failPending(tx, id, WEBHOOK_DELETED);
    });
  }

  /** A webhook that names the job follows it to its new name. A pattern with a `*` stays as it is. */
  async followJobRename(tx: Transaction, tenant: string, from: string, to: string): Promise<void> {
    await lockTenant(tx, tenant);
    const isOld = (name: string) => jobNameKey(name) === jobNameKey(from);
    for (const { id, jobs } of await this.webhooks.ofTenant(tx, tenant)) {
      if (jobs.some(isOld)) await this.webhooks.update(tx, id, { jobs: jobs.map((name) => (isOld(name) ? to : name)) });
    }
  }

  /** Without a name, rotates the secret of the tenant's callback URLs. */
  async rotate(tenant: string, name: string | null, body: RotationBody): Promise<RotationDto> {
    const webhookId = name === null ? CALLBACK_URL_WEBHOOK_ID : (await this.find(tenant, name)).id;
    return this.database.transaction((tx) => this.keys.rotate(tx, tenant, webhookId, body));
  }

  private async find(tenant: string, name: string): Promise<Webhook> {
    const webhook = await this.webhooks.findByName(tenant, name);
    if (!webhook) throw Problem.notFound(`webhook "${name}"`);
    return webhook;
  }
}
