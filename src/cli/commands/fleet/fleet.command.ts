import { Command } from 'nest-commander';
import type { FleetSettings } from '../../../fleet/controllers/fleet-settings';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { RESET_NOTE, SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import { RESET, resettable, yesOrNo } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { secondsText } from '../../terminal/text';

const SETTINGS = resettable({
  '--require-approval <yes|no>': { about: 'whether a controller that enrols waits for approval', parse: yesOrNo },
  '--load-hook <yes|no>': { about: 'whether the scheduler may load the hook into controllers', parse: yesOrNo },
  '--clean-below <size>': 'with less free, the least recently used workspaces go; as 10GB or 15%, or 0 for never',
  '--stop-below <size>': 'with less free, a controller gets no builds',
  '--keep-workspaces <duration|never>': 'a workspace that is idle for longer goes; never, to keep it at any age',
  '--keep-executions <duration|never>':
    'older executions go, even with artifacts that are in no store; never, to keep them all',
});

const DAY = 86_400;

function ageText(age: FleetSettings['keepWorkspaces']): string | null {
  if (age === 'never') return 'at any age';
  return age % DAY === 0 ? `${age / DAY}d` : secondsText(age);
}

@Command({ name: 'fleet', description: 'Show and change the settings for enrolment, the hook and disks' })
export class FleetCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('get', 'Show the settings', { examples: ['fleet get'] })
  async get(): Promise<void> {
    this.show(await this.api.get<FleetSettings>('/fleet'));
  }

  @Verb('save', 'Change the settings', {
    flags: { ...SETTINGS, ...SAVE_FLAGS },
    notes: RESET_NOTE,
    examples: ['fleet save --require-approval yes', 'fleet save --clean-below 15% --keep-workspaces 7d --dry-run'],
  })
  async save({ dryRun, replace, ...flags }: SaveOptions & Record<string, unknown>): Promise<void> {
    const given = {
      ...flags,
      // The API keeps these two if the request leaves them out, so their defaults are sent.
      ...(flags['requireApproval'] === RESET && { requireApproval: false }),
      ...(flags['loadHook'] === RESET && { loadHook: true }),
      ...(flags['keepExecutions'] !== undefined && { keepExecutionsStated: true }),
    };
    const settings = await this.settingsSaver.save<FleetSettings>('fleet', '', given, { dryRun, replace });
    if (settings) this.show(settings);
  }

  @Verb('accept-store', 'Go on with the artifact store that the scheduler has, in place of one that is gone', {
    notes: 'Artifacts that only the former store held answer 410 from then on.',
    examples: ['fleet accept-store'],
  })
  async acceptStore(): Promise<void> {
    await this.api.post('/fleet/artifact-store/accept');
    this.output.done({ accepted: true }, 'The artifact store is accepted, and copying goes on.');
  }

  private show(settings: FleetSettings): void {
    this.output.record(settings, {
      'Require approval': settings.requireApproval,
      'Load the hook': settings.loadHook,
      'Clean below': settings.cleanBelow,
      'Stop below': settings.stopBelow,
      'Keep workspaces': ageText(settings.keepWorkspaces),
      'Keep executions': `${ageText(settings.keepExecutions)}${settings.keepExecutionsStated ? '' : ', or longer with artifacts that are in no store'}`,
    });
  }
}
