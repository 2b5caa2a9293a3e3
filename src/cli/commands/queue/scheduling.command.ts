import { Command } from 'nest-commander';
import type { SchedulingSettings } from '../../../queue/scheduling-config';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { RESET_NOTE, SAVE_FLAGS, type SaveOptions, SettingsSaver } from '../../client/settings-saver';
import { count, resettable, share } from '../../flags/flags';
import { POLICY_FLAGS, policyFields } from '../../flags/policy-flags';
import { Output } from '../../terminal/output';

const LIMITS = resettable({
  '--lock-share <share>': { about: "how much of the fleet's slots locks may hold, as 0.25 or 25%", parse: share },
  '--max-starting <count>': { about: 'how many builds start on one controller at a time', parse: count },
  '--backlog-limit <count>': { about: 'how many builds may wait in all', parse: count },
});

@Command({ name: 'scheduling', description: "Show and change the fleet's scheduling settings" })
export class SchedulingCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly settingsSaver: SettingsSaver,
  ) {
    super();
  }

  @Verb('get', 'Show the settings', { examples: ['scheduling get'] })
  async get(): Promise<void> {
    this.show(await this.api.get<SchedulingSettings>('/scheduling'));
  }

  @Verb('save', 'Change the settings; a job that has its own keeps them', {
    flags: { ...POLICY_FLAGS, ...LIMITS, ...SAVE_FLAGS },
    notes: RESET_NOTE,
    examples: ['scheduling save --warm-up 2 --long-after 20m', 'scheduling save --long-after default --dry-run'],
  })
  async save({ dryRun, replace, ...given }: SaveOptions): Promise<void> {
    const settings = await this.settingsSaver.save<SchedulingSettings>('scheduling', '', given, { dryRun, replace });
    if (settings) this.show(settings);
  }

  private show(settings: SchedulingSettings): void {
    this.output.record(settings, {
      ...policyFields(settings),
      'Lock share': settings.lockShare,
      'Max starting': settings.maxStarting,
      'Backlog limit': settings.backlogLimit,
    });
  }
}
