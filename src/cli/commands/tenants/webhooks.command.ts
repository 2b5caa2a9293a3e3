import { Command } from 'nest-commander';
import type {
  DeliveryDto,
  DeliveryPage,
  RotationDto,
  WebhookDto,
  WebhookPage,
} from '../../../callbacks/webhooks/webhooks.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import {
  type Flags,
  fromEnvironment,
  limitOf,
  lowerCase,
  PAGING_FLAGS,
  type PagingOptions,
  seconds,
  words,
} from '../../flags/flags';
import { Output } from '../../terminal/output';
import { fieldsText } from '../../terminal/table';
import { localTime, terminalJson } from '../../terminal/text';

interface WebhookOptions extends SaveOptions {
  events?: string[];
  jobs?: string[];
  secretEnv?: string;
}

interface RotateOptions {
  secretEnv?: string;
  overlap?: number;
}

const SECRET_FLAGS: Flags = {
  '--secret-env <variable>': {
    about: 'the variable that holds a secret of your own (default: one is made and printed once)',
    parse: fromEnvironment,
  },
};
const ROTATE_FLAGS: Flags = {
  ...SECRET_FLAGS,
  '--overlap <duration>': { about: 'how long the old secret signs too; may be 0 (default: 24h)', parse: seconds },
};

const orAll = (names: string[]) => (names.length > 0 ? names : 'all');
const lastAnswerOf = ({ lastError, lastStatus }: DeliveryDto) => lastError ?? lastStatus;

@Command({ name: 'webhooks', description: 'Subscribe to builds, rotate secrets and resend deliveries' })
export class WebhooksCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('list', "List the tenant's webhooks", { examples: ['webhooks list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<WebhookPage>('/webhooks'), 'webhooks', {
      NAME: ({ name }) => name,
      URL: ({ url }) => url,
      EVENTS: ({ events }) => orAll(events),
      JOBS: ({ jobs }) => orAll(jobs),
    });
  }

  @Verb('get <name>', 'Show a webhook', { examples: ['webhooks get chat'] })
  async get(name: string): Promise<void> {
    const webhook = await this.api.get<WebhookDto>(route`/webhooks/${name}`);
    this.output.record(webhook, {
      Webhook: webhook.name,
      URL: webhook.url,
      Events: orAll(webhook.events),
      Jobs: orAll(webhook.jobs),
      Created: localTime(webhook.createdAt),
    });
  }

  @Verb('save <name> [url]', 'Subscribe to builds, or change a subscription', {
    flags: {
      '--events <types>': { about: 'as build.failed,build.lost; "" for all', parse: words },
      '--jobs <names>': { about: 'as deploy,"team/*"; "" for all', parse: words },
      ...SECRET_FLAGS,
      ...SAVE_FLAGS,
    },
    examples: ['webhooks save chat https://example.com/hooks/builds --events build.failed'],
  })
  async save(name: string, url: string | undefined, flags: WebhookOptions): Promise<void> {
    const given = { url, events: flags.events?.map(lowerCase), jobs: flags.jobs, secret: flags.secretEnv };
    const webhook = await this.settingsSaver.save<WebhookDto>('webhook', name, given, flags);
    if (webhook) this.withSecret(webhook, `${webhook.name} is saved.`);
  }

  @Verb('delete <name>', 'Delete a webhook; its pending deliveries fail', { examples: ['webhooks delete chat'] })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/webhooks/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted.`);
  }

  @Verb('rotate <name>', "Replace a webhook's secret", {
    flags: ROTATE_FLAGS,
    examples: ['webhooks rotate chat --overlap 1h'],
  })
  rotate(name: string, flags: RotateOptions): Promise<void> {
    return this.rotateAt(route`/webhooks/${name}/rotate`, flags);
  }

  @Verb('rotate-callback-secret', "Take or replace the secret that signs messages to a build's callback URL", {
    flags: ROTATE_FLAGS,
    examples: ['webhooks rotate-callback-secret --tenant payments'],
  })
  rotateCallbackSecret(flags: RotateOptions): Promise<void> {
    return this.rotateAt('/callback-secret/rotate', flags);
  }

  @Verb('deliveries', 'List deliveries, newest first', {
    flags: {
      '--build <id>': 'about this build',
      '--webhook <name>': 'to this webhook',
      '--status <status>': { about: 'pending, delivered or failed', parse: lowerCase },
      ...PAGING_FLAGS,
    },
    examples: ['webhooks deliveries --status failed'],
  })
  async deliveries({ limit, all, ...filters }: PagingOptions): Promise<void> {
    this.output.list(await this.api.list<DeliveryPage>('/deliveries', filters, limitOf({ limit, all })), 'deliveries', {
      ID: ({ id }) => id,
      BUILD: ({ buildId }) => buildId,
      EVENT: ({ type }) => type,
      TO: ({ webhook, url }) => webhook ?? url,
      STATUS: ({ status }) => status,
      TRIES: ({ tries }) => tries,
      CREATED: ({ createdAt }) => localTime(createdAt),
      'LAST ANSWER': lastAnswerOf,
    });
  }

  @Verb('delivery <id>', 'Show a delivery with its payload', { examples: ['webhooks delivery 12'] })
  async delivery(id: string): Promise<void> {
    const delivery = await this.api.get<DeliveryDto>(route`/deliveries/${id}`);
    const fields = fieldsText({
      Delivery: delivery.id,
      Event: `${delivery.type} of build ${delivery.buildId}`,
      Webhook: delivery.webhook,
      URL: delivery.url,
      Status: delivery.status,
      Tries: delivery.tries,
      'Last answer': lastAnswerOf(delivery),
      'Next try': localTime(delivery.nextTryAt),
      Delivered: localTime(delivery.deliveredAt),
    });
    this.output.result(delivery, fields, terminalJson(delivery.payload ?? null));
  }

  @Verb('resend <id>', 'Send a delivery again', { examples: ['webhooks resend 12'] })
  async resend(id: string): Promise<void> {
    const delivery = await this.api.post<DeliveryDto>(route`/deliveries/${id}/resend`);
    this.output.done(delivery, `Delivery ${delivery.id} will be sent again.`);
  }

  private async rotateAt(path: string, { secretEnv: secret, overlap }: RotateOptions): Promise<void> {
    const rotation = await this.api.post<RotationDto>(path, { body: { secret, overlap } });
    const until = localTime(rotation.previousValidUntil);
    this.withSecret(rotation, `The new secret is in use${until ? `, and the old one signs too until ${until}` : ''}.`);
  }

  /** A secret that was made goes to stdout alone, so that a script can capture it. */
  private withSecret(answer: { secret?: string }, sentence: string): void {
    if (answer.secret) this.output.note(`${sentence} The secret is shown only this once.`);
    this.output.done(answer, answer.secret ?? sentence);
  }
}
