import { Injectable } from '@nestjs/common';
import { type FindOptionsWhere, In, IsNull, LessThan, MoreThan, Not } from 'typeorm';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import { groupBy } from '../../platform/util/group-by';
import type { OperationDraft, OperationStatus, OperationWithSteps } from './operation';
import { OperationStep } from './operation-step.entity';
import { Operation } from './operation.entity';

export interface OperationFilter extends Partial<Pick<Operation, 'id' | 'kind' | 'status'>> {
  beforeId?: number;
  limit?: number;
}

/** The tables `operations` and `operation_steps`. */
@Injectable()
export class OperationsRepository {
  constructor(private readonly database: Database) {}

  /** Newest first. */
  async list({ id, kind, status, beforeId, limit = 10_000 }: OperationFilter): Promise<OperationWithSteps[]> {
    const { manager } = this.database;
    const where: FindOptionsWhere<Operation> = { ...(kind && { kind }), ...(status && { status }) };
    if (beforeId !== undefined) where.id = LessThan(beforeId);
    if (id !== undefined) where.id = id;
    const operations = await manager.find(Operation, { where, order: { id: 'DESC' }, take: limit });
    if (operations.length === 0) return [];
    const steps = await manager.find(OperationStep, {
      where: { operationId: In(operations.map((operation) => operation.id)) },
      order: { id: 'ASC' },
    });
    const stepsOf = groupBy(steps, ({ operationId }) => operationId);
    return operations.map((operation) => ({ ...operation, steps: stepsOf.get(operation.id) ?? [] }));
  }

  failedSinceExceptCleanups(since: Date): Promise<Pick<Operation, 'id' | 'kind' | 'stopReason'>[]> {
    return this.database.manager.find(Operation, {
      select: { id: true, kind: true, stopReason: true },
      where: { status: 'failed', kind: Not('clean'), finishedAt: MoreThan(since) },
    });
  }

  /** Returns the operation's id. */
  async insert(tx: Transaction, { kind, spec, createdBy, steps }: OperationDraft, now: Date): Promise<number> {
    const operationId = await tx.insertMany(Operation, [{ kind, spec, status: 'running', createdBy, createdAt: now }]);
    await tx.insertMany(
      OperationStep,
      steps.map((step) => ({ ...step, operationId, progress: {}, since: now })),
    );
    return operationId;
  }

  /** The lock keeps the operation from being stopped while one of its steps is written. */
  async lockAndCheckStopped(tx: Transaction, id: number): Promise<boolean> {
    const [row] = await tx.rows<Pick<Operation, 'stopReason'>>(
      'SELECT stopReason FROM operations WHERE id = ? FOR UPDATE',
      [id],
    );
    return Boolean(row?.stopReason);
  }

  /** An operation that is already stopped keeps its first reason. */
  async stopIfRunning(sql: Sql, id: number, stopReason: string): Promise<void> {
    await sql.manager.update(Operation, { id, status: 'running', stopReason: IsNull() }, { stopReason });
  }

  async finish(tx: Transaction, id: number, status: OperationStatus, finishedAt: Date): Promise<void> {
    await tx.manager.update(Operation, { id }, { status, finishedAt });
  }

  /** Returns whether the step was still in the phase in which it was read. */
  async updateStepIfInPhase(
    tx: Transaction,
    { id, phase }: OperationStep,
    changes: Partial<OperationStep>,
  ): Promise<boolean> {
    return Boolean((await tx.manager.update(OperationStep, { id, phase }, changes)).affected);
  }

  /** Their steps go with them. Returns how many were deleted. */
  deleteFinishedBefore(tx: Transaction, before: Date, limit: number): Promise<number> {
    return tx.execute('DELETE FROM operations WHERE finishedAt < ? ORDER BY id LIMIT ?', [before, limit]);
  }
}
