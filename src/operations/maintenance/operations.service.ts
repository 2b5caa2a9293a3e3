import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { OperationDraft, OperationWithSteps } from './operation';
import { type OperationFilter, OperationsRepository } from './operations.repository';

/** Creates, finds and cancels operations, on any instance. `OperationRunner` carries them out. */
@Injectable()
export class OperationsService {
  constructor(
    private readonly repository: OperationsRepository,
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Newest first. */
  list(filter: OperationFilter): Promise<OperationWithSteps[]> {
    return this.repository.list(filter);
  }

  async find(id: number): Promise<OperationWithSteps> {
    const [operation] = await this.list({ id });
    if (!operation) throw Problem.notFound(`operation ${id}`);
    return operation;
  }

  async create(draft: OperationDraft): Promise<OperationWithSteps> {
    const id = await this.database.transaction((tx) => this.repository.insert(tx, draft, this.clock.now()));
    this.events.emit('operation.changed', {});
    return this.find(id);
  }

  async cancel(id: number, by: string): Promise<OperationWithSteps> {
    const { status } = await this.find(id);
    if (status !== 'running') throw new Problem(409, 'already_ended', `Operation ${id} has ended as ${status}.`);
    await this.repository.stopIfRunning(this.database, id, `cancelled by ${by}`);
    this.events.emit('operation.changed', {});
    return this.find(id);
  }
}
