import { Command } from 'nest-commander';
import type { BuildPage } from '../../../builds/lifecycle/builds.dto';
import type { DecidedDto } from '../../../operations/restore/held.dto';
import { Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { count, type Flags, limitOf, PAGING_FLAGS, type PagingOptions } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { counted, localTime } from '../../terminal/text';

interface HeldBuildsOptions {
  job?: string;
  all?: boolean;
  falseAlarm?: boolean;
}
const HELD_BUILDS_FLAGS: Flags = { '--job <name>': 'those of this job', '--all': 'all that are held' };

@Command({ name: 'held', description: 'Decide on the builds that are held after a restore of the database' })
export class HeldCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('list', 'List the onLoss: never builds that may have run already, oldest first', {
    flags: { '--job <name>': 'of this job', ...PAGING_FLAGS },
    examples: ['held list'],
  })
  async list({ limit, all, ...filters }: PagingOptions): Promise<void> {
    this.output.list(await this.api.list<BuildPage>('/queue/held', filters, limitOf({ limit, all })), 'held builds', {
      ID: ({ id }) => id,
      TENANT: ({ tenant }) => tenant,
      JOB: ({ job }) => job,
      NUMBER: ({ number }) => number,
      CAUSE: ({ cause }) => cause.message,
      CREATED: ({ createdAt }) => localTime(createdAt),
    });
  }

  @Verb('release [ids...]', 'Let held builds run', {
    flags: { ...HELD_BUILDS_FLAGS, '--false-alarm': 'with --all: nothing was lost, so hold no further build either' },
    examples: ['held release 42 43', 'held release --job team/deploy', 'held release --all --false-alarm'],
  })
  release(ids: string[], flags: HeldBuildsOptions): Promise<void> {
    return this.decide('release', 'Released', ids, flags);
  }

  @Verb('cancel [ids...]', 'Cancel held builds', {
    flags: HELD_BUILDS_FLAGS,
    examples: ['held cancel 42', 'held cancel --all'],
  })
  cancel(ids: string[], flags: HeldBuildsOptions): Promise<void> {
    return this.decide('cancel', 'Cancelled', ids, flags);
  }

  private async decide(verb: string, done: string, given: string[], flags: HeldBuildsOptions): Promise<void> {
    const ids = given.length > 0 ? given.map((id) => count(id, "A build's id")) : undefined;
    if ([ids, flags.job, flags.all].filter(Boolean).length !== 1)
      throw new Failure('Say which builds, in one way: by their ids, with --job or with --all.');
    for (let total = 0; ;) {
      const { decided, remaining } = await this.api.post<DecidedDto>(`/queue/held/${verb}`, {
        body: { ids, ...flags },
      });
      total += decided;
      if (remaining === 0)
        return this.output.done({ decided: total, remaining }, `${done} ${counted(total, 'held build')}.`);
      this.output.note(`${done} ${total} so far; ${remaining} to go.`);
    }
  }
}
