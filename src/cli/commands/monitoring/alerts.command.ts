import { Command } from 'nest-commander';
import type { AlertPage, AlertTestDto } from '../../../callbacks/alerts/alerts.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { limitOf, lowerCase, PAGING_FLAGS, type PagingOptions } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { tableText } from '../../terminal/table';
import { localTime } from '../../terminal/text';

@Command({ name: 'alerts', description: 'See what administrators were told, and try the channels' })
export class AlertsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('list', 'List open and past alerts, newest first', {
    flags: {
      '--state <open|closed>': { about: 'only these', parse: lowerCase },
      '--kind <kind>': 'only this kind, as controller.down',
      ...PAGING_FLAGS,
    },
    notes: 'With --json, each also says what happened and what to do about it.',
    examples: ['alerts list --state open'],
  })
  async list({ limit, all, ...filters }: PagingOptions): Promise<void> {
    this.output.list(await this.api.list<AlertPage>('/alerts', filters, limitOf({ limit, all })), 'alerts', {
      ID: ({ id }) => id,
      KIND: ({ kind }) => kind,
      STATE: ({ state }) => state,
      OPENED: ({ openedAt }) => localTime(openedAt),
      CLOSED: ({ closedAt }) => localTime(closedAt),
      TITLE: ({ title }) => title,
    });
  }

  @Verb('test [channel]', 'Send a test message on one channel, or on all that are set up', {
    notes: `It exits with ${EXIT.fault} if a channel did not take the message.`,
    examples: ['alerts test', 'alerts test email'],
  })
  async test(channel: string | undefined): Promise<void> {
    const answer = await this.api.post<AlertTestDto>('/alerts/test', { body: { channel: channel?.toLowerCase() } });
    const table = tableText(answer.channels, {
      CHANNEL: (each) => each.channel,
      RESULT: ({ ok }) => (ok ? 'sent' : 'failed'),
      ERROR: ({ error }) => error,
    });
    this.output.result(answer, table);
    if (answer.channels.some(({ ok }) => !ok)) throw new Failure('Not every channel took the message.', EXIT.fault);
  }
}
