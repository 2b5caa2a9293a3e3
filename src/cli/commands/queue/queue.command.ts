import { Command } from 'nest-commander';
import type { LanePage, QueueDto } from '../../../intake/status/queue.dto';
import { Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { limitOf, PAGING_FLAGS, type PagingOptions } from '../../flags/flags';
import { Output } from '../../terminal/output';
import { fieldsText, tableText } from '../../terminal/table';
import { elapsed } from '../../terminal/text';
import { DispatchPauser, PAUSE_FLAGS, type PauseOptions } from './dispatch-pauser';

@Command({ name: 'queue', description: 'Count the waiting builds, show why each lane waits, and pause the fleet' })
export class QueueCommand extends CommandGroup {
  protected override readonly usage = {
    flags: PAGING_FLAGS,
    notes: "A lane is the builds that wait for the same thing. If its head can't start, none of them can.",
    examples: ['queue', 'queue --all --json'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly dispatchPauser: DispatchPauser,
  ) {
    super();
  }

  override async run(words: string[]): Promise<void> {
    if (words.length > 0) return super.run(words);
    const { hot, spilled, lanes } = await this.api.get<QueueDto>('/queue');
    const page = await this.api.list<LanePage>('/queue/lanes', {}, limitOf(this.command.opts<PagingOptions>()));
    const table = tableText(page.items, {
      JOB: ({ head }) => head.job,
      TENANT: ({ head }) => head.tenant,
      PRIORITY: ({ head }) => head.priority,
      BUILDS: ({ builds }) => builds,
      HEAD: ({ head }) => head.id,
      WAITED: ({ head }) => elapsed(head.createdAt, null),
      WHY: ({ head }) => head.waiting?.message,
    });
    const summary = fieldsText({ Waiting: `${hot + spilled} (${hot} hot, ${spilled} spilled)`, Lanes: lanes });
    this.output.result({ hot, spilled, lanes, ...page }, summary, page.items.length > 0 && table);
    if (page.nextCursor && !this.output.json) this.output.note('There are more lanes; add --limit or --all.');
  }

  @Verb('pause', 'Start no more builds, of any tenant', {
    flags: PAUSE_FLAGS,
    notes: 'For less than the fleet there are "jsched tenants pause" and "jsched jobs pause".',
    examples: ['queue pause --reason "the artifact store is being moved"'],
  })
  pause(flags: PauseOptions): Promise<void> {
    this.refuseTenant('pause');
    return this.dispatchPauser.pause('/queue', 'the fleet', flags);
  }

  @Verb('resume', "End the fleet's pause", { examples: ['queue resume'] })
  resume(): Promise<void> {
    this.refuseTenant('resume');
    return this.dispatchPauser.resume('/queue', 'the fleet');
  }

  @Verb('pauses', 'List what is paused', { examples: ['queue pauses'] })
  pauses(): Promise<void> {
    return this.dispatchPauser.list();
  }

  /** `queue pause --tenant payments` reads as if it paused one tenant. */
  private refuseTenant(verb: string): void {
    const { tenant } = this.api;
    if (!tenant) return;
    throw new Failure(
      `"jsched queue ${verb}" is for the whole fleet, so it takes no --tenant or JSCHED_TENANT. For one tenant: jsched tenants ${verb} ${tenant}`,
    );
  }
}
