import { Command } from 'nest-commander';
import type { StandbyDto } from '../../../operations/restore/standby.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { Output } from '../../terminal/output';
import { localTime } from '../../terminal/text';

function textOf({ state, reason, cure, otherSeenAt, otherSeenOn }: StandbyDto): string {
  if (!state) return 'The scheduler is not on standby: it drives its controllers.';
  const where = otherSeenOn ? ` on ${otherSeenOn}` : '';
  const seen = otherSeenAt ? ` That one was last seen${where} at ${localTime(otherSeenAt)}.` : '';
  return `The scheduler is on standby: ${reason}.${seen} ${cure}`;
}

@Command({ name: 'standby', description: 'See and end the standby of a database that may be a copy' })
export class StandbyCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('get', 'Say whether the scheduler is on standby, and why', { examples: ['standby get'] })
  async get(): Promise<void> {
    const standby = await this.api.get<StandbyDto>('/standby');
    this.output.done(standby, textOf(standby));
  }

  @Verb('take-over', 'Drive the controllers from this database; stop the old installation first', {
    flags: { '--force': 'even though the other installation has only just been seen at work' },
    examples: ['standby take-over'],
  })
  async takeOver(body: { force?: boolean }): Promise<void> {
    const standby = await this.api.post<StandbyDto>('/standby/take-over', { body });
    this.output.done(standby, textOf(standby));
  }
}
