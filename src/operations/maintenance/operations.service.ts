import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { Problem } from '../../gateway/http/problem';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { type Sql, whereAll } from '../../platform/database/sql';
import type { Operation, StepProgress, OperationStep, OperationSpec } from './operation';

export type OperationDraft = Pick<Operation, 'kind' | 'task' | 'createdBy'> & {
  steps: Pick<OperationStep, 'controllerId' | 'controller' | 'phase' | 'note'>[];
};

interface OperationFilter extends Partial<Pick<Operation, 'id' | 'kind' | 'status'>> {
  beforeId?: number;
  limit?: number;
}

/** Stores operations and their steps. */
@Injectable()
export class OperationsService {
  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {}

  /** Newest first. */
  async list({ id, kind, status, beforeId, limit = 10_000 }: OperationFilter): Promise<Operation[]> {
    const [where, values] = whereAll({ 'id = ?': id, 'kind = ?': kind, 'status = ?': status, 'id < ?': beforeId });
    const rows = await this.database.rows<Omit<Operation, 'task' | 'steps'> & { task: string }>(
      `SELECT * FROM operations WHERE ${where} ORDER BY id DESC LIMIT ?`,
      [...values, limit],
    );
    if (rows.length === 0) return [];
    const steps = await this.database.rows<Omit<OperationStep, 'progress'> & { progress: string }>(
      'SELECT * FROM operation_steps WHERE operationId IN (?) ORDER BY id',
      [rows.map((row) => row.id)],
    );
    const stepsOf = groupBy(
      steps.map((step) => ({ ...step, progress: JSON.parse(step.progress) as StepProgress })),
      ({ operationId }) => operationId,
    );
    return rows.map((row) => ({
      ...row,
      task: JSON.parse(row.task) as OperationSpec,
      steps: stepsOf.get(row.id) ?? [],
    }));
  }

  async find(id: number): Promise<Operation> {
    const [operation] = await this.list({ id });
    if (!operation) throw Problem.notFound(`operation ${id}`);
    return operation;
  }

  async create({ kind, task, createdBy, steps }: OperationDraft): Promise<Operation> {
    const now = this.clock.now();
    const id = await this.database.transaction(async (tx) => {
      const row = { kind, task: JSON.stringify(task), status: 'running', createdBy, createdAt: now };
      const operationId = await tx.insert('operations', [row]);
      await tx.insert(
        'operation_steps',
        steps.map((step) => ({ ...step, operationId, progress: '{}', since: now })),
      );
      return operationId;
    });
    this.events.emit('operation.changed', {});
    return this.find(id);
  }

  /** The first reason stays. */
  async stop(sql: Sql, id: number, stopReason: string): Promise<void> {
    await sql.update('operations', { stopReason }, "id = ? AND status = 'running' AND stopReason IS NULL", [id]);
  }

  async cancel(id: number, by: string): Promise<Operation> {
    const { status } = await this.find(id);
    if (status !== 'running') throw new Problem(409, 'already_ended', `Operation ${id} has ended as ${status}.`);
    await this.stop(this.database, id, `cancelled by ${by}`);
    this.events.emit('operation.changed', {});
    return this.find(id);
  }
}
