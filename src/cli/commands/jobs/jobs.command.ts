import { Command } from 'nest-commander';
import type { WorkspacePage } from '../../../execution/workspaces/workspaces.api';
import type { TriggersDto } from '../../../intake/triggers/triggers.dto';
import type { DiffDto, JobDto, JobPage, RolledBackDto, VersionDto, VersionPage } from '../../../jobs/jobs.dto';
import type { ReadinessDto } from '../../../operations/maintenance/inventory/readiness.api';
import { Failure } from '../../../platform/commands/failure';
import { fileName, readText } from '../../../platform/commands/files';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { errorLineIn } from '../../client/error-line';
import { RESET_NOTE, SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import {
  count,
  limitOf,
  lowerCase,
  PAGING_FLAGS,
  type PagingOptions,
  RESET,
  resettable,
  words,
  yesOrNo,
} from '../../flags/flags';
import {
  CONCURRENCY_FLAGS,
  concurrencyOf,
  type ConcurrencyOptions,
  concurrencyText,
  POLICY_FLAGS,
  policyFields,
} from '../../flags/policy-flags';
import { REQUIREMENT_FLAGS, type RequirementOptions, requiresOf } from '../../flags/requirement-flags';
import { Output } from '../../terminal/output';
import { fieldsText, tableText } from '../../terminal/table';
import { localTime, printable, secondsText } from '../../terminal/text';
import { PARAMETER_COLUMNS, requiresText } from '../builds/build-text';
import { DispatchPauser, PAUSE_FLAGS, type PauseOptions } from '../queue/dispatch-pauser';
import { readinessText, USES_FLAGS, usesFields, usesFromFlags, type UsesOptions } from './readiness-text';
import { triggerBlocks } from './trigger-text';

const RUN_FLAGS = resettable({
  '--on-loss <rerun|never>': { about: 'never, for a job that must not run twice', parse: lowerCase },
  '--loss-timeout <duration>': 'how long a build whose fate is unknown waits to become lost',
  '--wait-timeout <duration>': 'a build that waits longer expires',
  '--run-timeout <duration>': 'an attempt that runs longer is aborted',
  '--slots <count>': { about: 'executors that one build uses', parse: count },
  '--fleet-build-number <yes|no>': { about: "whether scripts see the fleet's BUILD_NUMBER", parse: yesOrNo },
  '--expand-parameters <yes|no>': { about: "whether Jenkins expands $NAME in parameters' values", parse: yesOrNo },
  '--triggers <yes|no>': { about: 'whether timers, pushes and upstream jobs start its builds', parse: yesOrNo },
  '--copy-artifacts <yes|no>': {
    about: 'whether its artifacts go to the artifact store, if there is one',
    parse: yesOrNo,
  },
});

const changesText = (changes: string[]) =>
  changes.length > 0 && ['Changed:', ...changes.map((change) => `  ${printable(change)}`)].join('\n');

/** Rewrites the API's errors about `configXml` to name the file and its line. */
function located(error: unknown, file: string, xml: string): unknown {
  if (!(error instanceof ApiError) || error.errors.length === 0) return error;
  const sentences = error.errors.map(({ field, message }) => {
    if (field !== 'configXml') return `${field} ${message}.`;
    const found = errorLineIn(xml, message);
    return found ? `${file}:${found.line}: the file ${found.message}.` : `${file} ${message}.`;
  });
  return new Failure(sentences.join('\n'), error.exitCode);
}

@Command({ name: 'jobs', description: 'Save jobs, compare their versions and roll them back' })
export class JobsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
    private readonly dispatchPauser: DispatchPauser,
  ) {
    super();
  }

  @Verb('list', "List the tenant's jobs", { examples: ['jobs list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<JobPage>('/jobs'), 'jobs', {
      NAME: (job) => job.name,
      KIND: (job) => job.kind,
      VERSION: (job) => job.version,
      STATE: (job) => (job.disabled ? 'disabled' : 'enabled'),
      'ON LOSS': (job) => job.onLoss,
      SAVED: (job) => localTime(job.savedAt),
      REQUIRES: (job) => requiresText(job.requires),
    });
  }

  @Verb('get <name> [version]', 'Show a job, or one of its versions', {
    flags: { '--xml': 'print its config.xml, with secrets hidden' },
    examples: ['jobs get team/app', 'jobs get team/app 3 --xml > config.xml'],
  })
  async get(name: string, version: string | undefined, { xml }: { xml?: boolean }): Promise<void> {
    const path = version ? route`/jobs/${name}/versions/${version}` : route`/jobs/${name}`;
    const job = await this.api.get<VersionDto & Partial<JobDto>>(path);
    if (xml && !this.output.json)
      return process.stdout.isTTY ? this.output.result(job, job.configXml) : this.output.bytes(job.configXml);
    const fields = fieldsText({
      Job: job.name ?? name,
      Tenant: job.tenant,
      Kind: job.kind,
      Version: `${job.version}, saved ${localTime(job.savedAt)} by ${job.savedBy}`,
      Disabled: job.disabled,
      Triggers: job.triggers === undefined ? null : job.triggers ? 'on' : 'off',
      'Next number': job.nextBuildNumber,
      Requires: requiresText(job.requires),
      Plugins: job.plugins,
      Concurrent: job.concurrent,
      Slots: job.slots,
      'On loss': job.onLoss,
      'Loss timeout': secondsText(job.lossTimeout),
      'Wait timeout': secondsText(job.waitTimeout),
      'Run timeout': secondsText(job.runTimeout),
      'Fleet build number': job.fleetBuildNumber,
      'Expand parameters': job.expandParameters,
      'Copy artifacts': job.copyArtifacts,
      'Secret parameters': job.secretParameters,
      ...usesFields(job.uses),
      ...policyFields(job),
      Group: concurrencyText(job.concurrency),
    });
    this.output.result(job, fields, job.parameters.length > 0 && tableText(job.parameters, PARAMETER_COLUMNS));
  }

  @Verb('save <name> [file]', 'Create a job from a config.xml, or save a new version; - reads stdin', {
    flags: {
      ...REQUIREMENT_FLAGS,
      ...RUN_FLAGS,
      '--secret-parameters <names>': { about: 'parameters to treat as passwords', parse: words },
      ...USES_FLAGS,
      ...POLICY_FLAGS,
      ...CONCURRENCY_FLAGS,
      ...SAVE_FLAGS,
    },
    notes: `Without a file the config.xml stays.\n${RESET_NOTE}\nFor --affinity to --ageing, the default is what "jsched scheduling get" shows.`,
    examples: [
      'jobs save team/app config.xml --tool jdk=17',
      'jobs save deploy deploy.xml --on-loss never --dry-run',
      "jobs save deploy --group 'deploy-$ENV' --priority default",
      'jobs save team/app --uses-credentials deploy-key --uses-installations maven-3.9',
    ],
  })
  async save(
    name: string,
    file: string | undefined,
    flags: RequirementOptions & ConcurrencyOptions & UsesOptions & SaveOptions & { onLoss?: unknown },
  ): Promise<void> {
    const { labels, language, tool, group, groupLimit, groupReplace, dryRun, replace, ...rest } = flags;
    const { usesCredentials, usesInstallations, usesIgnore, onLoss, ...policy } = rest;
    const uses = usesFromFlags({ usesCredentials, usesInstallations, usesIgnore });
    const concurrency = concurrencyOf({ group, groupLimit, groupReplace });
    const configXml =
      file === undefined ? (await this.api.get<JobDto>(route`/jobs/${name}`)).configXml : await readText(file);
    // The API keeps `onLoss` if it is left out, so its default is asked for with null. Without a file, `SettingsSaver`
    // sends the config.xml that it reads along with the settings.
    const kept = {
      onLoss: onLoss === RESET ? null : onLoss,
      configXml: file === undefined && !replace ? undefined : configXml,
    };
    const given = { ...policy, ...kept, concurrency, uses, requires: requiresOf({ labels, language, tool }) };
    const job = await this.settingsSaver
      .save<JobDto>('job', name, given, { dryRun, replace })
      .catch((error: unknown) => {
        throw file === undefined ? error : located(error, fileName(file), configXml);
      });
    if (job) this.output.done(job, `${job.name} is at version ${job.version}.`);
  }

  @Verb(
    'readiness <name>',
    'Show the plugins, credentials and tool installations that a job needs, and who lacks them',
    {
      flags: { '--all': 'give each controller its own line' },
      notes: '"jsched controllers refresh" has a controller looked at again.',
      examples: ['jobs readiness team/app'],
    },
  )
  async readiness(name: string, { all = false }: { all?: boolean }): Promise<void> {
    const readiness = await this.api.get<ReadinessDto>(route`/jobs/${name}/readiness`);
    this.output.result(readiness, ...readinessText(readiness, all));
  }

  @Verb('versions <name>', "List a job's versions, newest first", {
    flags: PAGING_FLAGS,
    examples: ['jobs versions team/app'],
  })
  async versions(name: string, flags: PagingOptions): Promise<void> {
    this.output.list(await this.api.list<VersionPage>(route`/jobs/${name}/versions`, {}, limitOf(flags)), 'versions', {
      VERSION: ({ version }) => version,
      SAVED: ({ savedAt }) => localTime(savedAt),
      BY: ({ savedBy }) => savedBy,
      REQUIRES: ({ requires }) => requiresText(requires),
    });
  }

  @Verb('diff <name> [from] [to]', 'Compare two versions; by default, the current one with the one before', {
    examples: ['jobs diff team/app', 'jobs diff team/app 3 5'],
  })
  async diff(name: string, from?: string, to?: string): Promise<void> {
    const answer = await this.api.get<DiffDto>(route`/jobs/${name}/diff`, { query: { from, to } });
    this.output.result(
      answer,
      changesText(answer.changes),
      answer.diff.trimEnd() || `Versions ${answer.from} and ${answer.to} are the same.`,
    );
  }

  @Verb('rollback <name> <version>', 'Save an earlier version as the newest, and say what that changes', {
    notes: '"jsched jobs diff NAME CURRENT EARLIER" says so beforehand.',
    examples: ['jobs rollback team/app 3'],
  })
  async rollback(name: string, version: string): Promise<void> {
    const body = { version: count(version, 'The version') };
    const job = await this.api.post<RolledBackDto>(route`/jobs/${name}/rollback`, { body });
    const sentence = printable(`${job.name} is at version ${job.version}, the same as version ${version}.`);
    this.output.result(job, sentence, changesText(job.changes));
  }

  @Verb('rename <name> <new-name>', 'Rename a job; waiting builds run under the new name', {
    examples: ['jobs rename app team/app'],
  })
  async rename(name: string, newName: string): Promise<void> {
    const job = await this.api.post<JobDto>(route`/jobs/${name}/rename`, { body: { name: newName } });
    this.output.done(job, `${name} is now ${job.name}.`);
  }

  @Verb('disable <name>', 'Refuse new builds; waiting ones wait until it is enabled', {
    examples: ['jobs disable team/app'],
  })
  async disable(name: string): Promise<void> {
    const job = await this.api.post<JobDto>(route`/jobs/${name}/disable`);
    this.output.done(job, `${job.name} is disabled.`);
  }

  @Verb('enable <name>', 'Enable a job', { examples: ['jobs enable team/app'] })
  async enable(name: string): Promise<void> {
    const job = await this.api.post<JobDto>(route`/jobs/${name}/enable`);
    this.output.done(job, `${job.name} is enabled.`);
  }

  @Verb('triggers <name> [on|off]', "Show a job's triggers and next ticks, or switch them on or off", {
    flags: { '--time-zone <zone>': `its own zone for timers without a TZ= line, or "default" for the fleet's` },
    examples: [
      'jobs triggers team/app',
      'jobs triggers team/app off',
      'jobs triggers team/app --time-zone Europe/Berlin',
    ],
  })
  async triggers(name: string, word: string | undefined, { timeZone }: { timeZone?: string }): Promise<void> {
    const path = route`/jobs/${name}/triggers`;
    const wanted = word?.trim().toLowerCase();
    if (wanted !== undefined && wanted !== 'on' && wanted !== 'off')
      throw new Failure(`Triggers are switched on or off, not "${word}".`);
    const body = { on: wanted && wanted === 'on', timeZone: timeZone === 'default' ? null : timeZone };
    const triggers = await (wanted || timeZone !== undefined
      ? this.api.put<TriggersDto>(path, { body })
      : this.api.get<TriggersDto>(path));
    this.output.result(triggers, ...triggerBlocks(triggers));
  }

  @Verb('pause <name>', 'Start no more of its builds; new ones are accepted, and wait', {
    flags: PAUSE_FLAGS,
    examples: ['jobs pause deploy --reason "the database is being moved"'],
  })
  pause(name: string, flags: PauseOptions): Promise<void> {
    return this.dispatchPauser.pause(route`/jobs/${name}`, `job ${name}`, flags);
  }

  @Verb('resume <name>', "End a job's pause", { examples: ['jobs resume deploy'] })
  resume(name: string): Promise<void> {
    return this.dispatchPauser.resume(route`/jobs/${name}`, `job ${name}`);
  }

  @Verb('workspaces <name>', 'List where a job has workspaces, and its latest warm-ups', {
    examples: ['jobs workspaces team/app'],
  })
  async workspaces(name: string): Promise<void> {
    this.output.list(await this.api.get<WorkspacePage>(route`/jobs/${name}/workspaces`), 'workspaces', {
      CONTROLLER: ({ controller }) => controller,
      WORKSPACES: ({ workspaces }) => workspaces,
      USED: ({ usedAt }) => localTime(usedAt),
      'WARM-UP': ({ warmUp }) => warmUp?.status,
      SINCE: ({ warmUp }) => warmUp && localTime(warmUp.at),
      REASON: ({ warmUp }) => warmUp?.reason,
    });
  }

  @Verb('forget-workspaces <name>', "Forget where a job has workspaces; the controllers' files stay", {
    examples: ['jobs forget-workspaces team/app'],
  })
  async forgetWorkspaces(name: string): Promise<void> {
    await this.api.delete(route`/jobs/${name}/workspaces`);
    this.output.done({ forgotten: name }, `The workspaces of ${name} are forgotten.`);
  }

  @Verb('warm-up <name>', "Fetch a job's code ahead of its builds", {
    flags: {
      '--controllers <count>': { about: "on how many (default: the job's warm-up, and at least 1)", parse: count },
    },
    examples: ['jobs warm-up team/app --controllers 3'],
  })
  async warmUp(name: string, body: { controllers?: number }): Promise<void> {
    await this.api.post(route`/jobs/${name}/warm-up`, { body });
    this.output.done(
      { warmingUp: name },
      `A warm-up of ${name} is asked for. "jsched jobs workspaces" shows how it goes.`,
    );
  }

  @Verb('delete <name>', 'Delete a job; waiting builds are aborted, running ones finish', {
    examples: ['jobs delete team/app'],
  })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/jobs/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted.`);
  }
}
