import { Command } from 'nest-commander';
import type { FreedLockDto, LockDto, LockPage } from '../../../intake/locks/locks.dto';
import { listed } from '../../../platform/text/words';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { count } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { localTime } from '../../terminal/text';

const stateOf = ({ holder, reservedBy }: LockDto) =>
  holder ? (holder.fateUnknown ? 'stuck' : 'held') : reservedBy ? `reserved by ${reservedBy}` : 'free';

@Command({ name: 'locks', description: 'Show who holds each lock and who waits, and free one by hand' })
export class LocksCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  @Verb('list', "List the tenant's locks", { examples: ['locks list'] })
  async list(): Promise<void> {
    this.output.list(await this.api.list<LockPage>('/locks'), 'locks', {
      NAME: ({ name }) => name,
      LABELS: ({ labels }) => labels,
      STATE: stateOf,
      HOLDER: ({ holder }) => holder && `${holder.buildId} (${holder.job} #${holder.number})`,
      CONTROLLER: ({ holder }) => holder?.controller,
      SINCE: ({ holder }) => holder && localTime(holder.since),
      WAITING: ({ waiting }) => listed(waiting.map(({ buildId }) => buildId)) || null,
    });
  }

  @Verb('free <name>', 'Take a lock from its holder, and give it to the next', {
    flags: {
      '--build <id>': { about: 'only if this build holds it', parse: count },
      '--force': 'even though the holder is known to be running',
    },
    notes:
      'If the holder still runs, it is ended as soon as it can be reached. Until then two builds may use the resource.',
    examples: ['locks free staging-db --build 42'],
  })
  async free(name: string, { build, force }: { build?: number; force?: boolean }): Promise<void> {
    const freed = await this.api.post<FreedLockDto>(route`/locks/${name}/free`, { body: { buildId: build, force } });
    this.output.done(freed, `${freed.name} is taken from build ${freed.buildId} of ${freed.job}.`);
    this.output.note(
      `If that build still runs on ${freed.controller}, it may use the resource beside the next holder until it has been stopped.`,
    );
  }
}
