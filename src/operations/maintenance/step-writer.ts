import { Injectable } from '@nestjs/common';
import { Controller } from '../../fleet/controllers/controller.entity';
import { DrainsService } from '../../fleet/controllers/drains.service';
import { Clock } from '../../platform/database/clock';
import { Log } from '../../platform/logging/log';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import { type StepUpdate, isFinalPhase, type Operation, type OperationStep } from './operation';
import { OperationsService } from './operations.service';

/** Stores each move of a step, together with what it means for its controller and its operation. */
@Injectable()
export class StepWriter {
  constructor(
    private readonly operations: OperationsService,
    private readonly drains: DrainsService,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns whether the operation may go on. Once it is stopped, a step that has yet to change anything is cancelled. */
  apply(term: Term, operation: Operation, step: OperationStep, advance: StepUpdate): Promise<boolean> {
    return term.transaction(async (tx) => {
      const [row] = await tx.rows<Pick<Operation, 'stopReason'>>(
        'SELECT stopReason FROM operations WHERE id = ? FOR UPDATE',
        [operation.id],
      );
      const calledOff =
        Boolean(row?.stopReason) && ['waiting', 'draining'].includes(step.phase) && advance.phase !== 'done';
      const { phase = step.phase, note = null }: StepUpdate = calledOff ? { phase: 'cancelled' } : advance;
      const begins = phase !== step.phase;
      const progress = {
        ...step.progress,
        ...(begins && { asked: undefined, session: undefined }),
        ...advance.progress,
      };
      const changes = { phase, note, progress: JSON.stringify(progress), since: begins ? this.clock.now() : undefined };
      if (!(await tx.update('operation_steps', changes, 'id = ? AND phase = ?', [step.id, step.phase]))) return false;
      if (begins) await this.onPhaseEntered(tx, operation, { ...step, phase, note, progress });
      return !row?.stopReason;
    });
  }

  private async onPhaseEntered(
    tx: Transaction,
    { id: operationId, kind, task }: Operation,
    step: OperationStep,
  ): Promise<void> {
    const { controllerId: id, controller: name, phase, note, progress } = step;
    tx.afterCommit(() =>
      this.log.info('operation', { operationId, kind, controller: name, phase, note: note ?? undefined }),
    );
    if (phase === 'draining')
      await this.drains.setDrainCauses(tx, id, {
        maintenance: { operationId, kind, deadline: this.drains.deadlineIn(task.deadline) },
      });
    if (phase === 'failed' && kind !== 'clean')
      await this.operations.stop(tx, operationId, `it failed on ${name}: ${note}`);
    const controller = (isFinalPhase(phase) || phase === 'waiting') && (await tx.manager.findOneBy(Controller, { id }));
    if (!controller || controller.maintenance?.operationId !== operationId) return;
    const broken = phase === 'failed' && progress.touched && !controller.drain;
    const drain = { by: null, reason: `operation ${operationId} failed there`, deadline: null };
    await this.drains.setDrainCauses(tx, id, { maintenance: null, ...(broken && { drain }) });
  }
}
