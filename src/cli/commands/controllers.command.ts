import { Command } from 'nest-commander';
import type { ControllerDto, ControllerPage } from '../../fleet/fleet.dto';
import { Api, route } from '../client/api';
import { Refusal } from '../client/refusal';
import { Failure } from '../failure';
import { readText } from '../files';
import { Output } from '../terminal/output';
import { localTime } from '../terminal/text';
import { CommandGroup, Verb } from './api-command';
import { fromEnvironment, splitPair, words } from './flags';
import { Saver, SAVING, type Saving } from './saver';

type Tools = Record<string, string[]>;

interface Registering extends Saving {
  username?: string;
  tokenEnv?: string;
  passwordEnv?: string;
  caFile?: string;
  label?: string[];
  language?: string[];
  tool?: Tools;
  tenants?: string[];
  allTenants?: boolean;
}

function tools(text: string, flag: string, earlier: Tools = {}): Tools {
  const [name, versions] = splitPair(text, flag);
  const tool = name.toLowerCase();
  return { ...earlier, [tool]: words(versions, flag, Object.hasOwn(earlier, tool) ? earlier[tool] : []) };
}

/** Someone who is no operator is not told the names of other tenants. */
const tenantsOf = ({ tenants }: ControllerDto) => (tenants?.length === 0 ? 'others' : (tenants ?? 'all'));
const stateOf = ({ state, drained }: ControllerDto) => (drained ? `${state},drained` : state);
const noteOf = ({ problem, paused, keptOut }: ControllerDto) => problem ?? paused ?? keptOut?.reason;
const toolsOf = ({ capabilities }: ControllerDto) =>
  Object.entries(capabilities.tools).map(([tool, versions]) => `${tool} ${versions.join('/')}`);

@Command({ name: 'controllers', description: 'Register Jenkins controllers, drain them and see their state' })
export class ControllersCommand extends CommandGroup {
  constructor(
    private readonly api: Api,
    private readonly output: Output,
    private readonly saver: Saver,
  ) {
    super();
  }

  @Verb('list', 'List the controllers', { examples: ['controllers list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<ControllerPage>('/controllers'), 'controllers', {
      NAME: ({ name }) => name,
      STATE: stateOf,
      SLOTS: ({ slots }) => slots,
      URL: ({ url }) => url,
      LABELS: ({ capabilities }) => capabilities.labels,
      TOOLS: toolsOf,
      TENANTS: tenantsOf,
      NOTE: noteOf,
    });
  }

  @Verb('get <name>', 'Show a controller', { examples: ['controllers get linux-1'] })
  async get(name: string): Promise<void> {
    const controller = await this.api.get<ControllerDto>(route`/controllers/${name}`);
    const { capabilities, keptOut, plugins } = controller;
    this.output.record(controller, {
      Controller: controller.name,
      State: stateOf(controller),
      Problem: controller.problem,
      'Down since': localTime(controller.downSince),
      Paused: controller.paused,
      'Kept out': keptOut && `until ${localTime(keptOut.until)}: ${keptOut.reason}`,
      URL: controller.url,
      User: controller.username,
      'Private CA': controller.caCertificate && true,
      Jenkins: controller.version,
      Slots: controller.slots,
      Labels: capabilities.labels,
      Languages: capabilities.languages,
      Tools: toolsOf(controller),
      Tenants: tenantsOf(controller),
      Plugins: plugins && Object.keys(plugins).length,
      Warnings: controller.warnings,
      Registered: localTime(controller.createdAt),
    });
  }

  @Verb('register <name> [url]', 'Register a controller, or change one', {
    flags: {
      '-u, --username <name>': 'the Jenkins user',
      '--token-env <variable>': { about: "the variable that holds the user's API token", parse: fromEnvironment },
      '--password-env <variable>': { about: 'the same for a password, in its place', parse: fromEnvironment },
      '--ca-file <file>': 'the PEM certificate of a private authority',
      '--label <labels>': { about: 'its labels, as docker,linux', parse: words },
      '--language <names>': { about: 'its languages, as java,go', parse: words },
      '--tool <name=versions>': { about: 'a tool that it has, as jdk=8,17; repeat it for more', parse: tools },
      '--tenants <names>': { about: 'the only tenants whose builds it takes, as payments,search', parse: words },
      '--all-tenants': 'let it take the builds of every tenant again',
      ...SAVING,
    },
    examples: [
      'controllers register linux-1 https://ci-1.example.com -u scheduler --token-env CI_1_TOKEN',
      'controllers register linux-1 --label docker,linux --tool jdk=8,17 --tool go=1.20',
      'controllers register linux-1 --tenants payments,search',
    ],
  })
  async register(name: string, url: string | undefined, flags: Registering): Promise<void> {
    if (flags.tenants && flags.allTenants) throw new Failure('Give either --tenants or --all-tenants.');
    if (flags.tenants?.length === 0)
      throw new Failure('--tenants names no tenant. For all of them, use --all-tenants.');
    const given = {
      url,
      username: flags.username,
      apiToken: flags.tokenEnv,
      password: flags.passwordEnv,
      caCertificate: flags.caFile && (await readText(flags.caFile)),
      capabilities: { labels: flags.label, languages: flags.language, tools: flags.tool },
      tenants: flags.allTenants ? null : flags.tenants,
    };
    const controller = await this.saver
      .save<ControllerDto>('controller', name, given, flags)
      .catch((error: unknown) => {
        if (error instanceof Refusal && error.errors.some(({ field }) => field === 'apiToken'))
          error.message += '\nThe token comes from the environment variable that --token-env names.';
        throw error;
      });
    if (!controller) return;
    const state = controller.state === 'up' ? `up, with ${controller.slots} slots` : controller.state;
    const note = noteOf(controller);
    this.output.done(controller, `${controller.name} is registered and ${state}${note ? ` (${note})` : ''}.`);
    for (const warning of controller.warnings) this.output.note(warning);
  }

  @Verb('drain <name>', 'Let its builds finish, and start no more', { examples: ['controllers drain linux-1'] })
  async drain(name: string): Promise<void> {
    const controller = await this.api.post<ControllerDto>(route`/controllers/${name}/drain`);
    this.output.done(controller, `${controller.name} is drained: its builds finish, and it starts no more.`);
  }

  @Verb('resume <name>', 'Give it builds again', { examples: ['controllers resume linux-1'] })
  async resume(name: string): Promise<void> {
    const controller = await this.api.post<ControllerDto>(route`/controllers/${name}/resume`);
    this.output.done(controller, `${controller.name} is resumed, and is ${controller.state}.`);
  }

  @Verb('remove <name>', 'Remove a controller that has no builds', { examples: ['controllers remove linux-1'] })
  async remove(name: string): Promise<void> {
    await this.api.delete(route`/controllers/${name}`);
    this.output.done({ removed: name }, `${name} is removed.`);
  }
}
