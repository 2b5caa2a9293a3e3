import { Command } from 'nest-commander';
import type { ThrottleDto, ThrottlePage } from '../../../intake/flow-control/throttles.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import { splitPair, wholeNumber } from '../../flags/flags';
import { Output } from '../../terminal/output';

type Limits = Record<string, number>;

interface ThrottleOptions extends SaveOptions {
  maxTotal?: number;
  maxPerNode?: number;
  perLabel?: Limits;
}

function labelLimits(text: string, flag: string, earlier: Limits = {}): Limits {
  if (!text) return {};
  const [label, limit] = splitPair(text, flag);
  return { ...earlier, [label]: wholeNumber(limit, flag) };
}

@Command({ name: 'throttles', description: 'State the limits of the throttle categories that jobs name' })
export class ThrottlesCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('list', "List the tenant's throttle categories", { examples: ['throttles list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.get<ThrottlePage>('/throttles'), 'throttle categories', {
      NAME: ({ name }) => name,
      TOTAL: ({ maxTotal }) => maxTotal || 'any',
      'PER NODE': ({ maxPerNode }) => maxPerNode || 'any',
      'PER LABEL': ({ perLabel }) => Object.entries(perLabel).map((pair) => pair.join('=')),
    });
  }

  @Verb('save <name>', "State a category's limits", {
    flags: {
      '--max-total <count>': { about: 'builds at a time in the fleet; 0 for no limit', parse: wholeNumber },
      '--max-per-node <count>': { about: 'builds at a time on one controller; 0 for no limit', parse: wholeNumber },
      '--per-label <label=count>': {
        about: 'the limit on a controller with that label; repeat it for more, or give "" for none',
        parse: labelLimits,
      },
      ...SAVE_FLAGS,
    },
    examples: ['throttles save databases --max-total 4 --max-per-node 1'],
  })
  async save(name: string, flags: ThrottleOptions): Promise<void> {
    const given = {
      maxTotal: flags.maxTotal,
      maxPerNode: flags.maxPerNode,
      perLabel: flags.perLabel && (() => flags.perLabel),
    };
    const saved = await this.settingsSaver.save<ThrottleDto>('throttle', name, given, flags);
    if (saved) this.output.done(saved, `${saved.name} is saved.`);
  }

  @Verb('delete <name>', 'Delete a category; the builds of jobs that name it wait', {
    examples: ['throttles delete databases'],
  })
  async delete(name: string): Promise<void> {
    await this.api.delete(route`/throttles/${name}`);
    this.output.done({ deleted: name }, `${name} is deleted.`);
  }
}
