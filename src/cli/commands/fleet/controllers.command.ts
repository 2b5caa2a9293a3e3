import { Command } from 'nest-commander';
import type { ControllerDto } from '../../../fleet/controllers/controllers.dto';
import { Failure } from '../../../platform/commands/failure';
import { readText } from '../../../platform/commands/files';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { CONTROLLER_REQUEST_TIMEOUT_MS } from '../../client/connection';
import { SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import {
  capabilitiesOf,
  CAPABILITY_FLAGS,
  type CapabilityOptions,
  SERVED_TENANTS_FLAGS,
  type ServedTenantsOptions,
  tenantsOf,
} from '../../flags/capability-flags';
import { fromEnvironment, yesOrNo } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { ControllerReleaser, RELEASE_FLAGS, type ReleaseFlags } from '../import/controller-releaser';
import {
  BEGIN_FLAGS,
  type BeginOptions,
  FOLLOW_NOTE,
  OperationFollower,
  ROLLOUT_FLAGS,
  rolloutOf,
  type RolloutOptions,
} from '../maintenance/operation-follower';
import { ControllerDrainer, DRAIN_FLAGS, type DrainOptions } from './controller-drainer';
import {
  BULK_CHANGE_FLAGS,
  type BulkChangeOptions,
  ControllerSelector,
  LABEL_FLAGS,
  SELECT_FLAGS,
  selectionOf,
  type SelectOptions,
} from './controller-selector';
import { CONTROLLER_COLUMNS, controllerText, refreshedText, registeredText, stateText } from './controller-text';

interface RegisterOptions extends CapabilityOptions, ServedTenantsOptions, SaveOptions {
  username?: string;
  tokenEnv?: string;
  passwordEnv?: string;
  caFile?: string;
  loadHook?: boolean;
}

@Command({
  name: 'controllers',
  description: 'Register Jenkins controllers, see their state, drain, restart and clean them',
})
export class ControllersCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
    private readonly controllerSelector: ControllerSelector,
    private readonly controllerDrainer: ControllerDrainer,
    private readonly operations: OperationFollower,
    private readonly controllerReleaser: ControllerReleaser,
  ) {
    super();
  }

  @Verb('list', 'List the controllers', {
    flags: LABEL_FLAGS,
    notes: 'SOURCE says whether its labels and tools were stated by an operator, reported by itself, or both.',
    examples: ['controllers list', 'controllers list --labels "docker && !arm"'],
  })
  async list({ labels }: SelectOptions): Promise<void> {
    const items = await this.controllerSelector.matching(labels);
    this.output.list({ items, nextCursor: null }, 'controllers', CONTROLLER_COLUMNS);
  }

  @Verb('get <name>', 'Show a controller', { examples: ['controllers get linux-1'] })
  async get(name: string): Promise<void> {
    const controller = await this.api.get<ControllerDto>(route`/controllers/${name}`);
    this.output.result(controller, ...controllerText(controller));
  }

  @Verb('register <name> [url]', 'Register a controller, or change one', {
    flags: {
      '-u, --username <name>': 'the Jenkins user',
      '--token-env <variable>': { about: "the variable that holds the user's API token", parse: fromEnvironment },
      '--password-env <variable>': { about: 'the same for a password, in its place', parse: fromEnvironment },
      '--ca-file <file>': 'the PEM certificate of a private authority',
      '--load-hook <yes|no>': { about: 'whether the scheduler may load the hook into it', parse: yesOrNo },
      ...CAPABILITY_FLAGS,
      ...SERVED_TENANTS_FLAGS,
      ...SAVE_FLAGS,
    },
    notes: 'Stated labels replace the reported ones, as do languages, and each stated tool that of its name.',
    examples: [
      'controllers register linux-1 https://ci-1.example.com -u scheduler --token-env CI_1_TOKEN',
      'controllers register linux-1 --label docker,linux --tool jdk=8,17 --tool go=1.20',
      'controllers register linux-1 --hide-tool python',
      'controllers register linux-1 --tenants payments,search',
    ],
  })
  async register(name: string, url: string | undefined, flags: RegisterOptions): Promise<void> {
    const given = {
      url,
      username: flags.username,
      apiToken: flags.tokenEnv,
      password: flags.passwordEnv,
      caCertificate: flags.caFile && (await readText(flags.caFile)),
      capabilities: capabilitiesOf(flags),
      tenants: tenantsOf(flags),
      loadHook: flags.loadHook,
    };
    const controller = await this.settingsSaver
      .save<ControllerDto>('controller', name, given, flags)
      .catch((error: unknown) => {
        if (error instanceof ApiError && error.errors.some(({ field }) => field === 'apiToken'))
          error.message += '\nThe token comes from the environment variable that --token-env names.';
        throw error;
      });
    if (!controller) return;
    this.output.done(controller, registeredText(controller));
    for (const warning of controller.warnings) this.output.note(warning);
  }

  @Verb('approve [names...]', 'Let controllers that enrolled take builds', {
    flags: {
      '--url <url>': 'the address that you approve, which moves a controller that reports it',
      ...BULK_CHANGE_FLAGS,
    },
    notes: '--labels and --all choose among those that await approval.',
    examples: [
      'controllers approve linux-1',
      'controllers approve linux-1 --url http://10.0.0.7:8080',
      'controllers approve --all --dry-run',
    ],
  })
  async approve(names: string[], { url, ...flags }: BulkChangeOptions & { url?: string }): Promise<void> {
    if (url !== undefined && names.length !== 1) throw new Failure('--url goes with the name of one controller.');
    await this.controllerSelector.changeSelected(names, flags, {
      done: 'approved',
      concerns: ({ approved }) => !approved,
      change: ({ name }) => this.api.post<ControllerDto>(route`/controllers/${name}/approve`, { body: { url } }),
      sentence: (controller) => `${controller.name} is approved, and ${stateText(controller)}.`,
    });
  }

  @Verb('refresh [names...]', 'Read their plugins, credential ids, tool installations and free space now', {
    flags: BULK_CHANGE_FLAGS,
    examples: ['controllers refresh linux-1', 'controllers refresh --all'],
  })
  async refresh(names: string[], flags: BulkChangeOptions): Promise<void> {
    await this.controllerSelector.changeSelected(names, flags, {
      done: 'refreshed',
      concerns: ({ approved }) => approved,
      change: ({ name }) =>
        this.api.post(route`/controllers/${name}/refresh`, { timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS }),
      sentence: refreshedText,
    });
  }

  @Verb('drain [names...]', 'Let their builds finish, and start no more', {
    flags: DRAIN_FLAGS,
    notes: 'A drain that is in force stays as it is, unless --deadline or --reason is given. Either replaces both.',
    examples: [
      'controllers drain linux-1',
      'controllers drain --labels arm --deadline 30m --reason "new disks" --wait',
    ],
  })
  drain(names: string[], flags: DrainOptions): Promise<void> {
    return this.controllerDrainer.drain(names, flags);
  }

  @Verb('resume [names...]', 'Give them builds again', {
    flags: BULK_CHANGE_FLAGS,
    notes: '--labels and --all choose among those that are drained or kept out.',
    examples: ['controllers resume linux-1', 'controllers resume --labels arm'],
  })
  async resume(names: string[], flags: BulkChangeOptions): Promise<void> {
    await this.controllerSelector.changeSelected(names, flags, {
      done: 'resumed',
      concerns: ({ approved, drain, keptOut, operation }) => approved && Boolean(drain ?? (!operation && keptOut)),
      change: ({ name }) => this.api.post<ControllerDto>(route`/controllers/${name}/resume`),
      sentence: (controller) => `${controller.name} is resumed, and ${stateText(controller)}.`,
    });
  }

  @Verb('restart [names...]', 'Drain, restart and resume controllers, a few at a time', {
    flags: { ...SELECT_FLAGS, ...ROLLOUT_FLAGS },
    notes: FOLLOW_NOTE,
    examples: ['controllers restart linux-1', 'controllers restart --all --batch 5 --deadline 1h'],
  })
  restart(names: string[], flags: SelectOptions & RolloutOptions): Promise<void> {
    return this.operations.begin('restart', { ...selectionOf(names, flags), ...rolloutOf(flags) }, flags);
  }

  @Verb('clean [names...]', "Remove old workspaces, executions and copies now, by the fleet's settings", {
    flags: { ...SELECT_FLAGS, '--dry-run': 'list and measure what would go, and remove nothing', ...BEGIN_FLAGS },
    notes: `"jsched fleet get" shows the settings.\n${FOLLOW_NOTE}`,
    examples: ['controllers clean --all --dry-run', 'controllers clean linux-1'],
  })
  clean(names: string[], flags: BulkChangeOptions & BeginOptions): Promise<void> {
    return this.operations.begin('clean', { ...selectionOf(names, flags), dryRun: flags.dryRun }, flags);
  }

  @Verb('release <name>', 'Drain a controller, turn our copies there into plain jobs, and remove it', {
    flags: RELEASE_FLAGS,
    notes: 'Builds and workspaces stay. Without --enable the plain jobs are disabled, so that none runs on both sides.',
    examples: ['controllers release linux-1 --dry-run', 'controllers release old --enable'],
  })
  release(name: string, flags: ReleaseFlags): Promise<void> {
    return this.controllerReleaser.release(name, flags);
  }

  @Verb('remove [names...]', 'Remove controllers that have no builds, or drain them first', {
    flags: {
      '--drain': 'let their builds finish first, a few controllers at a time',
      '--allow-artifact-loss': 'remove one even if it has artifacts that are in no store',
      ...SELECT_FLAGS,
      ...ROLLOUT_FLAGS,
    },
    notes: `Without --drain it takes only names, --allow-artifact-loss and --dry-run. With it:\n${FOLLOW_NOTE}`,
    examples: ['controllers remove linux-1', 'controllers remove --labels centos7 --drain --deadline 2h'],
  })
  async remove(
    names: string[],
    flags: SelectOptions & RolloutOptions & { drain?: boolean; allowArtifactLoss?: boolean },
  ): Promise<void> {
    const { allowArtifactLoss } = flags;
    if (flags.drain)
      return this.operations.begin(
        'remove',
        { ...selectionOf(names, flags), ...rolloutOf(flags), allowArtifactLoss },
        flags,
      );
    const { labels, all, batch, deadline, allowGaps, timeout } = flags;
    if ([labels, all, batch, deadline, allowGaps, timeout].some((given) => given !== undefined))
      throw new Failure(
        'Add --drain. Without it, "controllers remove" takes only names, --allow-artifact-loss and --dry-run.',
      );
    await this.controllerSelector.changeSelected(names, flags, {
      done: 'removed',
      change: async ({ name }) => {
        const request = {
          query: { allowArtifactLoss: allowArtifactLoss ? 'true' : undefined },
          timeoutMs: CONTROLLER_REQUEST_TIMEOUT_MS,
        };
        await this.api.delete(route`/controllers/${name}`, request).catch((error: unknown) => {
          if (error instanceof ApiError && error.code === 'in_use')
            error.message = `The controller "${name}" has builds. Add --drain to let them finish first.`;
          else if (error instanceof ApiError)
            error.message = error.message
              .replace('POST /api/v1/operations/remove', '--drain')
              .replace('?allowArtifactLoss=true', '--allow-artifact-loss');
          throw error;
        });
        return { removed: name };
      },
      sentence: ({ removed }) => `${removed} is removed.`,
    });
  }
}
