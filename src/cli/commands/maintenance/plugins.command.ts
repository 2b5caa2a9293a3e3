import { Command } from 'nest-commander';
import type { PluginFileDto, PluginFilePage, PluginPage } from '../../../operations/maintenance/plugins/plugins.api';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { readBytes } from '../../../platform/commands/files';
import { sizeText } from '../../../platform/text/size-text';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { lowerCase, words } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { tableText } from '../../terminal/table';
import { firstFew, localTime } from '../../terminal/text';
import { LABEL_FLAGS, SELECT_FLAGS, selectionOf, type SelectOptions } from '../fleet/controller-selector';
import { FOLLOW_NOTE, OperationFollower, ROLLOUT_FLAGS, rolloutOf, type RolloutOptions } from './operation-follower';

interface InstallOptions extends SelectOptions, RolloutOptions {
  controllers?: string[];
  uploaded?: string[];
  alwaysRestart?: boolean;
}

const SHORT_DIGEST = 12;
const SHORTEST_DIGEST = 6;

const isPath = (text: string) => /\.[hj]pi$|[/\\]/i.test(text);

/** Reads `git`, `git@5.2.1`, or `git:5.2.1` as in Jenkins' own plugins.txt. */
function pluginIn(text: string): { name: string; version?: string } {
  const [, name, version] = /^(\w[\w.-]*)(?:[@:](\S+))?$/.exec(text.trim()) ?? [];
  if (!name) throw new Failure(`"${text}" is neither a plugin, as git or git@5.2.1, nor an .hpi file.`);
  return { name, version: version === 'latest' ? undefined : version };
}

/** The names of up to three controllers, or else their number. */
const holdersOf = (controllers: string[]) =>
  controllers.length > 3 ? `${controllers.length} controllers` : controllers.join(', ');

@Command({ name: 'plugins', description: "Compare the controllers' plugins, and install or upgrade them" })
export class PluginsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly operations: OperationFollower,
  ) {
    super();
  }

  @Verb('list', 'List the plugins across the fleet', {
    flags: { '--drift': 'only those that differ between controllers', ...LABEL_FLAGS },
    examples: ['plugins list --drift', 'plugins list --labels docker'],
  })
  async list({ drift, labels }: { drift?: boolean; labels?: string }): Promise<void> {
    this.output.list(await this.inventory(labels, drift), drift ? 'plugins that differ' : 'plugins', {
      NAME: ({ name }) => name,
      DRIFT: (plugin) => plugin.drift,
      MISSING: ({ missing }) => holdersOf(missing),
      VERSIONS: ({ versions }) => versions.map(({ version, controllers }) => `${version} (${holdersOf(controllers)})`),
    });
  }

  @Verb('get <name>', 'Show which version of a plugin each controller has', {
    flags: LABEL_FLAGS,
    examples: ['plugins get git'],
  })
  async get(name: string, { labels }: SelectOptions): Promise<void> {
    const plugin = (await this.inventory(labels)).items.find((it) => lowerCase(it.name) === lowerCase(name));
    if (!plugin) throw new Failure(`No controller has the plugin "${name}".`, EXIT.notFound);
    const rows = [...plugin.versions, { version: 'missing', controllers: plugin.missing }].flatMap(
      ({ version, controllers }) => controllers.map((controller) => ({ controller, version })),
    );
    this.output.result(plugin, tableText(rows, { CONTROLLER: (row) => row.controller, VERSION: (row) => row.version }));
  }

  @Verb('install [plugins...]', 'Install or upgrade plugins, a few controllers at a time', {
    flags: {
      '--controllers <names>': { about: 'these controllers, in this order, as ci-1,ci-2', parse: words },
      ...SELECT_FLAGS,
      '--uploaded <sha256>': { about: 'also this file of "plugins files"; repeat it for more', parse: words },
      '--always-restart': 'restart also where Jenkins loads the plugins without',
      ...ROLLOUT_FLAGS,
    },
    notes: `A plugin is NAME or NAME@VERSION, from the update center, or an .hpi or .jpi file. A file is uploaded, even in a dry run.\n${FOLLOW_NOTE}`,
    examples: [
      'plugins install git@5.2.1 timestamper --all --batch 5 --dry-run',
      'plugins install ./ours.hpi --controllers ci-1,ci-2 --always-restart',
    ],
  })
  async install(wanted: string[], flags: InstallOptions): Promise<void> {
    const { controllers = [], uploaded = [], alwaysRestart, retryFor } = flags;
    if (wanted.length + uploaded.length === 0)
      throw new Failure('Name a plugin, as git or git@5.2.1, or an .hpi file.');
    const selection = selectionOf(controllers, flags, 'with --controllers');
    const plugins = wanted.filter((text) => !isPath(text)).map(pluginIn);
    const contents = await Promise.all(
      wanted.filter(isPath).map(async (path) => [path, await readBytes(path)] as const),
    );
    const files: string[] = [];
    for (const digest of uploaded) files.push((await this.fileOf(digest, retryFor)).sha256);
    for (const [path, bytes] of contents) files.push((await this.upload(path, bytes, retryFor)).sha256);
    await this.operations.begin('install', { ...selection, ...rolloutOf(flags), plugins, files, alwaysRestart }, flags);
  }

  @Verb('files', 'List the uploaded plugin files', { examples: ['plugins files'] })
  async files(): Promise<void> {
    this.output.list(await this.api.get<PluginFilePage>('/plugins/files'), 'plugin files', {
      SHA256: ({ sha256 }) => sha256.slice(0, SHORT_DIGEST),
      NAME: ({ name }) => name,
      VERSION: ({ version }) => version,
      JENKINS: ({ requiredCore }) => requiredCore,
      SIZE: ({ size }) => sizeText(size),
      UPLOADED: ({ uploadedAt }) => localTime(uploadedAt),
      BY: ({ uploadedBy }) => uploadedBy,
    });
  }

  @Verb('delete-file <sha256>', 'Delete an uploaded file; controllers keep the plugin', {
    notes: 'The start of its SHA-256 is enough.',
    examples: ['plugins delete-file 9f86d081884c'],
  })
  async deleteFile(digest: string): Promise<void> {
    const { sha256, name, version } = await this.fileOf(digest);
    await this.api.delete(route`/plugins/files/${sha256}`);
    this.output.done({ deleted: sha256 }, `The file of ${name} ${version} is deleted.`);
  }

  private async inventory(labels?: string, drift = false): Promise<PluginPage> {
    const page = await this.api.get<PluginPage>('/plugins', { query: { labels, drift: String(drift) } });
    if (page.unknown.length > 0) this.output.note(`The plugins of ${firstFew(page.unknown, 10)} can't be read.`);
    return page;
  }

  /** A file is known by its content, so sending it again is safe. */
  private async upload(path: string, body: Buffer, retryFor: number): Promise<PluginFileDto> {
    const file = await this.api.post<PluginFileDto>('/plugins/files', { body, retryFor }).catch((error: unknown) => {
      if (error instanceof ApiError) error.message = error.message.replace(/^(body|The file) /, () => `${path} `);
      throw error;
    });
    this.output.note(`${path} is uploaded: ${file.name} ${file.version}, ${file.sha256.slice(0, SHORT_DIGEST)}.`);
    return file;
  }

  private async fileOf(digest: string, retryFor?: number): Promise<PluginFileDto> {
    const start = lowerCase(digest);
    if (!/^[\da-f]+$/.test(start) || start.length < SHORTEST_DIGEST)
      throw new Failure(
        `Give ${SHORTEST_DIGEST} or more digits of a SHA-256 from "jsched plugins files", not "${digest}".`,
      );
    const { items } = await this.api.get<PluginFilePage>('/plugins/files', { retryFor });
    const [file, other] = items.filter(({ sha256 }) => sha256.startsWith(start));
    if (!file) throw new Failure(`There is no plugin file ${start}.`, EXIT.notFound);
    if (other) throw new Failure(`Several plugin files begin with ${start}; give more digits.`);
    return file;
  }
}
