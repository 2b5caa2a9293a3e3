import { Command } from 'nest-commander';
import type { TimeZoneDto } from '../../../intake/triggers/triggers.dto';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { Output } from '../../terminal/output';

@Command({ name: 'time-zone', arguments: '[zone]', description: "Show or change the fleet's zone for timers" })
export class TimeZoneCommand extends SingleCommand<object> {
  protected readonly usage = {
    notes: 'It holds for timers without a TZ= line, in jobs that have no zone of their own.',
    examples: ['time-zone', 'time-zone Asia/Shanghai'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run([timeZone]: string[]): Promise<void> {
    const answer = await (timeZone === undefined
      ? this.api.get<TimeZoneDto>('/time-zone')
      : this.api.put<TimeZoneDto>('/time-zone', { body: { timeZone } }));
    this.output.done(answer, answer.timeZone);
  }
}
