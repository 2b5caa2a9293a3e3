import { Command } from 'nest-commander';
import type { PoolDto, PoolPage } from '../../../operations/pools/pools.dto';
import { readText } from '../../../platform/commands/files';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { ApiError } from '../../client/api-error';
import { RESET_NOTE, SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import {
  capabilitiesOf,
  CAPABILITY_FLAGS,
  type CapabilityOptions,
  SERVED_TENANTS_FLAGS,
  type ServedTenantsOptions,
  tenantsOf,
} from '../../flags/capability-flags';
import { count, resettable, wholeNumber, yesOrNo } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { fieldsText, tableText } from '../../terminal/table';
import { localTime, secondsText } from '../../terminal/text';
import { tenantsText, toolsText } from './controller-text';

const SIZES = resettable({
  '--min <count>': { about: 'the least pods (default: 0)', parse: wholeNumber },
  '--spare <count>': { about: 'pods that are kept without builds (default: 0)', parse: wholeNumber },
  '--executors <count>': { about: 'how many a pod is taken to have until one has joined (default: 2)', parse: count },
  '--idle-timeout <duration>': 'a pod that is not needed goes after this long without a build (default: 10m)',
  '--start-timeout <duration>': 'a pod is given up if its controller is not up for this long (default: 10m)',
});

type Sizes = Partial<
  Record<'min' | 'spare' | 'max' | 'executors' | 'idleTimeout' | 'startTimeout' | 'acceptArtifactLoss', unknown>
>;

function podsOf({ pods }: PoolDto): string {
  const states = [...new Set(pods.map(({ state }) => state))];
  return states.map((state) => `${pods.filter((pod) => pod.state === state).length} ${state}`).join(', ') || 'none';
}

const noteOf = ({ closing, problem }: PoolDto) => (closing ? 'it is deleted, and goes with its last pod' : problem);

@Command({ name: 'pools', description: 'Manage pools of controllers that grow and shrink on Kubernetes' })
export class PoolsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('list', 'List the pools', { examples: ['pools list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<PoolPage>('/pools'), 'pools', {
      NAME: ({ name }) => name,
      MIN: ({ min }) => min,
      SPARE: ({ spare }) => spare,
      MAX: ({ max }) => max,
      PODS: podsOf,
      LABELS: ({ capabilities }) => capabilities.labels,
      TOOLS: toolsText,
      NOTE: noteOf,
    });
  }

  @Verb('get <name>', 'Show a pool and its pods', { notes: '--json has its template.', examples: ['pools get java'] })
  async get(name: string): Promise<void> {
    const pool = await this.api.get<PoolDto>(route`/pools/${name}`);
    const fields = fieldsText({
      Pool: pool.name,
      Size: `${pool.min} to ${pool.max} pods, ${pool.spare} spare`,
      Labels: pool.capabilities.labels,
      Languages: pool.capabilities.languages,
      Tools: toolsText(pool),
      Tenants: tenantsText(pool),
      'Idle timeout': secondsText(pool.idleTimeout),
      'Start timeout': secondsText(pool.startTimeout),
      'Accepts artifact loss': pool.acceptArtifactLoss || null,
      Note: noteOf(pool),
      'Next try': localTime(pool.retryAt),
      Warnings: pool.warnings.join(' '),
    });
    const pods = tableText(pool.pods, {
      POD: (pod) => pod.name,
      CONTROLLER: ({ controller }) => controller,
      STATE: ({ state, outdated }) => (outdated ? `${state},outdated` : state),
      CREATED: ({ createdAt }) => localTime(createdAt),
      NOTE: ({ note }) => note,
    });
    this.output.result(pool, fields, pool.pods.length > 0 && pods);
  }

  @Verb('save <name> [template]', 'Create a pool from the YAML file of a pod, or change one', {
    flags: {
      '--max <count>': { about: 'the most pods; 0 drains and removes all', parse: wholeNumber },
      ...SIZES,
      '--accept-artifact-loss <yes|no>': {
        about: "without an artifact store, accept that a build's artifacts go with its pod",
        parse: yesOrNo,
      },
      ...CAPABILITY_FLAGS,
      ...SERVED_TENANTS_FLAGS,
      ...SAVE_FLAGS,
    },
    notes: `A new pool needs a template and --max. Another template, or other capabilities or tenants, replace its pods one by one.\n${RESET_NOTE}`,
    examples: ['pools save java pod.yaml --max 10 --label linux --tool jdk=17', 'pools save java --spare 1'],
  })
  async save(
    name: string,
    file: string | undefined,
    flags: Sizes & CapabilityOptions & ServedTenantsOptions & SaveOptions,
  ): Promise<void> {
    const { min, spare, max, executors, idleTimeout, startTimeout } = flags;
    const given = {
      min,
      spare,
      max,
      executors,
      idleTimeout,
      startTimeout,
      acceptArtifactLoss: flags.acceptArtifactLoss,
      template: file && (await readText(file)),
      capabilities: capabilitiesOf(flags),
      tenants: tenantsOf(flags),
    };
    const pool = await this.settingsSaver.save<PoolDto>('pool', name, given, flags).catch((error: unknown) => {
      if (
        error instanceof ApiError &&
        error.errors.some(({ field }) => (field === 'max' ? !max : field === 'template' && !file))
      )
        error.message += '\nA new pool needs the file of its pod, and --max.';
      if (error instanceof ApiError && error.code === 'no_artifact_store')
        error.message += '\nTo accept that, add --accept-artifact-loss yes.';
      throw error;
    });
    if (!pool) return;
    this.output.done(pool, `${pool.name} is saved, and may have up to ${pool.max} pods.`);
    for (const warning of pool.warnings) this.output.note(warning);
  }

  @Verb('delete <name>', 'Delete a pool, once its pods have finished their builds', { examples: ['pools delete java'] })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/pools/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted, and goes with its last pod.`);
  }
}
