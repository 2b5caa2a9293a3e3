import { Command } from 'nest-commander';
import { OPERATION_KINDS, OPERATION_STATUSES } from '../../../operations/maintenance/operation';
import type { OperationDto, OperationPage } from '../../../operations/maintenance/operations.dto';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { limitOf, lowerCase, PAGING_FLAGS, type PagingOptions } from '../../flags/flags';
import type { WaitOptions } from '../../flags/wait-flags';
import { Output } from '../../terminal/output';
import { FOLLOW_NOTE, OPERATION_WAIT_FLAGS, OperationFollower } from './operation-follower';
import { OPERATION_COLUMNS, operationText, operationTitle } from './operation-text';

@Command({ name: 'operations', description: 'Follow and cancel plugin installs, restarts, removals and clean-ups' })
export class OperationsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly follower: OperationFollower,
  ) {
    super();
  }

  @Verb('list', 'List operations, newest first', {
    flags: {
      '--kind <kind>': { about: `only one of ${OPERATION_KINDS.join(', ')}`, parse: lowerCase },
      '--status <status>': { about: `only one of ${OPERATION_STATUSES.join(', ')}`, parse: lowerCase },
      ...PAGING_FLAGS,
    },
    examples: ['operations list --status running'],
  })
  async list({ limit, all, ...filters }: PagingOptions): Promise<void> {
    const page = await this.api.list<OperationPage>('/operations', filters, limitOf({ limit, all }));
    this.output.list(page, 'operations', OPERATION_COLUMNS);
  }

  @Verb('get <id>', 'Show an operation, and its step on each controller', { examples: ['operations get 7'] })
  async get(id: string): Promise<void> {
    const operation = await this.api.get<OperationDto>(route`/operations/${id}`);
    this.output.result(operation, ...operationText(operation));
  }

  @Verb('watch <id>', 'Follow an operation to its end', {
    flags: OPERATION_WAIT_FLAGS,
    notes: FOLLOW_NOTE,
    examples: ['operations watch 7'],
  })
  watch(id: string, flags: WaitOptions): Promise<void> {
    return this.follower.watch(id, flags);
  }

  @Verb('cancel <id>', 'Begin nothing more; a controller that is being changed is finished', {
    examples: ['operations cancel 7'],
  })
  async cancel(id: string): Promise<void> {
    const operation = await this.api.post<OperationDto>(route`/operations/${id}/cancel`);
    const rest = `A controller that is being changed is finished; to wait for that: jsched operations watch ${id}`;
    this.output.done(operation, `${operationTitle(operation)} begins nothing more. ${rest}`);
  }
}
