import { Command } from 'nest-commander';
import type { ControllerPage } from '../../../fleet/controllers/controllers.dto';
import type { TenantDto, TenantPage } from '../../../gateway/tenants/tenants.dto';
import type { PushSecretDto } from '../../../intake/triggers/triggers.dto';
import type { PoolPage } from '../../../operations/pools/pools.dto';
import { Failure } from '../../../platform/commands/failure';
import { listed } from '../../../platform/text/words';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { RESET_NOTE, SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import { count, fromEnvironment, lowerCase, RESET, resettable, seconds, wholeNumber, yesOrNo } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { localTime } from '../../terminal/text';
import { DispatchPauser, PAUSE_FLAGS, type PauseOptions } from '../queue/dispatch-pauser';

const SETTINGS = resettable({
  '--disabled <yes|no>': { about: 'whether its tokens are refused', parse: yesOrNo },
  '--shared <yes|no>': {
    about:
      "whether it uses the controllers that name no tenants, where all that share can read one another's secrets (default: no)",
    parse: yesOrNo,
  },
  '--weight <number>': { about: 'its share of the slots that several tenants wait for', parse: count },
  '--max-running <count>': { about: 'how many of its builds run at a time; by default any number', parse: count },
  '--max-priority <0-9>': { about: 'the highest priority that it may use', parse: wholeNumber },
  '--backlog-limit <count>': { about: 'how many of its builds may wait; by default any number', parse: count },
  '--on-loss <rerun|never>': { about: 'the onLoss of its new jobs that state none', parse: lowerCase },
});

interface PushSecretOptions {
  secretEnv?: string;
  replace?: boolean;
  overlap?: number;
}

const stateOf = ({ disabled }: TenantDto) => (disabled ? 'disabled' : 'enabled');
const sharingOf = ({ shared, sharingConfirmed }: TenantDto) => (sharingConfirmed ? shared : 'yes, unconfirmed');

@Command({ name: 'tenants', description: 'Manage the systems and teams that call the scheduler' })
export class TenantsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
    private readonly dispatchPauser: DispatchPauser,
  ) {
    super();
  }

  @Verb('list', 'List the tenants', { examples: ['tenants list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<TenantPage>('/tenants'), 'tenants', {
      NAME: ({ name }) => name,
      STATE: stateOf,
      SHARED: sharingOf,
      WEIGHT: ({ weight }) => weight,
      'MAX RUNNING': ({ maxRunning }) => maxRunning,
      'MAX PRIORITY': ({ maxPriority }) => maxPriority,
      'BACKLOG LIMIT': ({ backlogLimit }) => backlogLimit,
      CREATED: ({ createdAt }) => localTime(createdAt),
      DESCRIPTION: ({ description }) => description,
    });
  }

  @Verb('get <name>', 'Show a tenant', { examples: ['tenants get payments'] })
  async get(name: string): Promise<void> {
    const tenant = await this.api.get<TenantDto>(route`/tenants/${name}`);
    this.output.record(tenant, {
      Tenant: tenant.name,
      State: stateOf(tenant),
      Description: tenant.description,
      Shared: sharingOf(tenant),
      Weight: tenant.weight,
      'Max running': tenant.maxRunning,
      'Max priority': tenant.maxPriority,
      'Backlog limit': tenant.backlogLimit,
      'On loss': tenant.onLoss,
      Created: localTime(tenant.createdAt),
    });
  }

  @Verb('save <name>', 'Create a tenant, or change one', {
    flags: {
      '--description <text>': 'what it is',
      ...SETTINGS,
      ...SAVE_FLAGS,
    },
    notes: `A new tenant's builds run only on the controllers and pools that name it, unless it shares.\n${RESET_NOTE} --replace leaves --disabled and --shared as they are.`,
    examples: [
      'tenants save payments --description "The payments team"',
      'tenants save web --shared yes',
      'tenants save payments --weight 3 --max-running default',
      'tenants save payments --disabled yes',
    ],
  })
  async save(name: string, { dryRun, replace, ...given }: SaveOptions): Promise<void> {
    // Imported here, as the DTOs load zod and Swagger, which would slow the start of every command.
    const { TENANT_DEFAULTS } = await import('../../../gateway/tenants/tenants.dto.js');
    const defaults: Record<string, unknown> = { ...TENANT_DEFAULTS, disabled: false, shared: false };
    // The route keeps what is left out, so only what a flag names is sent.
    const named = Object.entries(given).map(([field, value]) => [field, value === RESET ? defaults[field] : value]);
    const body = { ...(replace && TENANT_DEFAULTS), ...Object.fromEntries(named) };
    const tenant = await this.settingsSaver.send<TenantDto>('tenant', name, { body }, { dryRun });
    if (!tenant) return;
    this.output.done(tenant, `${tenant.name} is saved, and is ${stateOf(tenant)}.`);
    if (!tenant.shared) for (const line of (await this.placementOf(tenant.name)).split('\n')) this.output.note(line);
  }

  /** Says where the builds of a tenant that doesn't share will run. */
  private async placementOf(tenant: string): Promise<string> {
    const [controllers, pools] = await Promise.all([
      this.api.list<ControllerPage>('/controllers'),
      this.api.list<PoolPage>('/pools'),
    ]);
    const naming = [...controllers.items.filter(({ pool }) => !pool), ...pools.items]
      .filter(({ tenants }) => tenants?.includes(tenant))
      .map(({ name, tenants }) => (tenants?.length === 1 ? name : `${name} (for ${tenants?.join(', ')})`));
    if (naming.length > 0) return `Its builds run only on ${listed(naming)}.`;
    return `No controller names it, so its builds will wait. Choose one of these:
  jsched controllers register NAME --tenants ${tenant}   (a controller of its own)
  jsched tenants save ${tenant} --shared yes   (the shared ones, where tenants can read one another's secrets)`;
  }

  @Verb('pause <name>', 'Start no more of its builds', {
    flags: PAUSE_FLAGS,
    examples: ['tenants pause payments --reason "a release freeze"'],
  })
  pause(name: string, flags: PauseOptions): Promise<void> {
    return this.dispatchPauser.pause(route`/tenants/${name}`, `tenant ${name}`, flags);
  }

  @Verb('resume <name>', "End a tenant's pause", { examples: ['tenants resume payments'] })
  resume(name: string): Promise<void> {
    return this.dispatchPauser.resume(route`/tenants/${name}`, `tenant ${name}`);
  }

  @Verb('push-secret <name>', "Set the secret for the webhooks of a tenant's git hosts, and show their address", {
    flags: {
      '--secret-env <variable>': { about: 'holds a secret of your own (default: one is made)', parse: fromEnvironment },
      '--replace': 'replace the secret that it has',
      '--overlap <duration>': { about: 'how long the old one is taken too; may be 0 (default: 24h)', parse: seconds },
    },
    notes: 'A secret that was made goes to stdout alone, and is shown only once.',
    examples: ['tenants push-secret payments', 'tenants push-secret payments --replace --overlap 2h'],
  })
  async pushSecret(name: string, { secretEnv: secret, replace, overlap }: PushSecretOptions): Promise<void> {
    const tenant = name.trim().toLowerCase();
    if (!tenant) throw new Failure("The tenant's name is empty.");
    const found = await this.api.get<PushSecretDto>('/push-secret', { tenant });
    const where = `Point the webhooks at ${found.url}`;
    if (found.isSet && !replace && !secret)
      return this.output.done(found, `${tenant} has a push secret; --replace makes another. ${where}`);
    const set = await this.api.post<PushSecretDto>('/push-secret', { tenant, body: { secret, replace, overlap } });
    const until = localTime(set.previousValidUntil);
    const sentence = `The secret is set${until ? `, and the old one is taken too until ${until}` : ''}. ${where}`;
    if (set.secret) this.output.note(sentence);
    this.output.done(set, set.secret ?? sentence);
  }

  @Verb('delete <name>', 'Delete a tenant that never had a job, with its tokens and webhooks', {
    examples: ['tenants delete payments'],
  })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/tenants/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted.`);
  }
}
