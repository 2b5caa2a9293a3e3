import { Injectable } from '@nestjs/common';
import { ControllersRepository } from '../../fleet/controllers/controllers.repository';
import { DrainsService } from '../../fleet/controllers/drains.service';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import { isFinalPhase, type StepUpdate } from './operation';
import type { OperationStep } from './operation-step.entity';
import type { Operation } from './operation.entity';
import { OperationsRepository } from './operations.repository';

/** Stores each change of a step, in one transaction with its effects on the controller's drain and on the operation. */
@Injectable()
export class StepWriter {
  constructor(
    private readonly operations: OperationsRepository,
    private readonly controllers: ControllersRepository,
    private readonly drains: DrainsService,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Returns whether the operation may go on. Once it is stopped, a step that has yet to change anything is cancelled. */
  apply(term: Term, operation: Operation, step: OperationStep, update: StepUpdate): Promise<boolean> {
    return term.transaction(async (tx) => {
      const stopped = await this.operations.lockAndCheckStopped(tx, operation.id);
      const cancelled = stopped && ['waiting', 'draining'].includes(step.phase) && update.phase !== 'done';
      const { phase = step.phase, note = null }: StepUpdate = cancelled ? { phase: 'cancelled' } : update;
      const entersPhase = phase !== step.phase;
      const progress = {
        ...step.progress,
        ...(entersPhase && { asked: undefined, session: undefined }),
        ...update.progress,
      };
      const changes = { phase, note, progress, since: entersPhase ? this.clock.now() : undefined };
      if (!(await this.operations.updateStepIfInPhase(tx, step, changes))) return false;
      if (entersPhase) await this.onPhaseEntered(tx, operation, { ...step, phase, note, progress });
      return !stopped;
    });
  }

  private async onPhaseEntered(
    tx: Transaction,
    { id: operationId, kind, spec }: Operation,
    step: OperationStep,
  ): Promise<void> {
    const { controllerId: id, controller: name, phase, note, progress } = step;
    tx.afterCommit(() =>
      this.log.info('operation', { operationId, kind, controller: name, phase, note: note ?? undefined }),
    );
    if (phase === 'draining')
      await this.drains.setDrainCauses(tx, id, {
        maintenance: { operationId, kind, deadline: this.drains.deadlineIn(spec.deadline) },
      });
    if (phase === 'failed' && kind !== 'clean')
      await this.operations.stopIfRunning(tx, operationId, `it failed on ${name}: ${note}`);
    const controller = (isFinalPhase(phase) || phase === 'waiting') && (await this.controllers.findById(tx, id));
    if (!controller || controller.maintenance?.operationId !== operationId) return;
    const staysDrained = phase === 'failed' && progress.touched && !controller.drain;
    const drain = { by: null, reason: `operation ${operationId} failed there`, deadline: null };
    await this.drains.setDrainCauses(tx, id, { maintenance: null, ...(staysDrained && { drain }) });
  }
}
