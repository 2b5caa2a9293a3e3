import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import { Leadership } from '../../platform/leadership/leadership';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { Term } from '../../platform/leadership/term';
import { JobNeedsReader, coverageGapWithout } from './job-needs-reader';
import {
  type StepUpdate,
  isBusyStep,
  isFinalPhase,
  type Operation,
  type OperationStep,
  type OperationSpec,
} from './operation';
import { OperationsService } from './operations.service';
import { StepExecutor, whyUnavailable } from './step-executor';
import { StepWriter } from './step-writer';

interface Shift {
  term: Term;
  /** For each step, Infinity while it is being worked on, and then when that ended. A row read before then is out of date. */
  workedUntil: Map<number, number>;
}

const inService = (it: Controller) => !whyUnavailable(it) && !it.drained && !it.diskFull;
const changesStep = (step: OperationStep, { phase, progress, note = null }: StepUpdate) =>
  Boolean(phase ?? progress) || note !== step.note;

/** The leader's loop that carries operations out. All that it knows is in their rows. */
@Injectable()
export class OperationRunner {
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    events: EventCenter,
    loops: Loops,
    private readonly operations: OperationsService,
    private readonly stepWriter: StepWriter,
    private readonly stepExecutor: StepExecutor,
    private readonly jobNeedsReader: JobNeedsReader,
    private readonly fleet: FleetService,
    private readonly clock: Clock,
  ) {
    const current = leadership.perTerm((term): Shift => ({ term, workedUntil: new Map() }));
    this.loop = loops.onLeader({ name: 'carrying operations out', item: 'operation', everyMs: 500 }, async () => {
      const shift = current();
      if (shift) await this.runOnce(shift);
    });
    events.on('operation.changed', this.loop.wake);
  }

  private async runOnce(shift: Shift): Promise<void> {
    const readAt = performance.now();
    for (const operation of (await this.operations.list({ status: 'running' })).reverse()) {
      for (const step of operation.steps.filter(isBusyStep))
        if ((shift.workedUntil.get(step.id) ?? 0) < readAt) this.advanceInBackground(shift, operation, step);
      await this.loop.attempt({ id: operation.id }, async () => {
        await this.startWaitingSteps(shift.term, operation);
        if (operation.steps.every(({ phase }) => isFinalPhase(phase))) await this.finish(shift, operation);
      });
    }
  }

  /** Apart from the loop, so that a slow controller holds up no other. */
  private advanceInBackground({ term, workedUntil }: Shift, operation: Operation, step: OperationStep): void {
    const report = (advance: StepUpdate) => this.stepWriter.apply(term, operation, step, advance);
    let moved = false;
    workedUntil.set(step.id, Infinity);
    void this.loop
      .start({ id: `${operation.id}, step ${step.id}` }, async () => {
        const calledOff = operation.stopReason && step.phase === 'draining';
        const advance: StepUpdate = calledOff
          ? { phase: 'cancelled' }
          : (step.phase === 'draining' && (await this.recheckCoverage(operation, step))) ||
            (await this.stepExecutor.advance(operation, step, report));
        if (changesStep(step, advance)) await report(advance);
        moved = Boolean(advance.phase ?? advance.progress);
      })
      .finally(() => {
        workedUntil.set(step.id, performance.now());
        if (moved) this.loop.wake();
      });
  }

  /** Only this loop takes controllers out of service, one after another, so two operations can't empty a group between them. */
  private async startWaitingSteps(term: Term, operation: Operation): Promise<void> {
    let room = operation.task.batch - operation.steps.filter(isBusyStep).length;
    for (const step of operation.steps.filter(({ phase }) => phase === 'waiting')) {
      const advance: StepUpdate = operation.stopReason
        ? { phase: 'cancelled' }
        : room > 0
          ? await this.decideStart(operation, step)
          : {};
      if (!changesStep(step, advance)) continue;
      await this.stepWriter.apply(term, operation, step, advance);
      if (advance.phase && !isFinalPhase(advance.phase)) room--;
      if (advance.phase) this.loop.wake();
    }
  }

  private async decideStart({ kind, task }: Operation, { controllerId }: OperationStep): Promise<StepUpdate> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    if (!controller) return { phase: 'skipped', note: 'it has left the fleet' };
    if (kind === 'clean')
      return controller.state === 'down'
        ? { phase: 'skipped', note: whyUnavailable(controller) }
        : { phase: 'cleaning' };
    if (controller.maintenance) return { note: `operation ${controller.maintenance.operationId} is at work on it` };
    if (kind !== 'remove' && whyUnavailable(controller)) return { note: whyUnavailable(controller) };
    const gap = await this.coverageGapOf(task, controller, fleet, inService);
    return gap ? { note: `it ${gap}` } : { phase: 'draining' };
  }

  /** A drain may last hours, in which the controller that was to stand in can fail. One missed poll only holds it up. */
  private async recheckCoverage({ task }: Operation, { controllerId }: OperationStep): Promise<StepUpdate | null> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    const gap = controller && (await this.coverageGapOf(task, controller, fleet, inService));
    if (!gap) return null;
    const lasting = await this.coverageGapOf(task, controller, fleet, (it) =>
      inService(it.state === 'suspect' ? { ...it, state: 'up' } : it),
    );
    return { note: `it ${gap}`, ...(lasting && { phase: 'waiting' }) };
  }

  /** `allowGaps` waives only those that no order of the steps could avoid. */
  private async coverageGapOf(
    task: OperationSpec,
    controller: Controller,
    fleet: Controller[],
    serves: typeof inService,
  ): Promise<string | null> {
    if (!inService({ ...controller, drained: !controller.approved || controller.drain !== null })) return null;
    const others = fleet.filter((it) => it !== controller);
    const returning = others.filter(({ maintenance, drain }) => maintenance && maintenance.kind !== 'remove' && !drain);
    return coverageGapWithout(
      controller,
      others.filter(serves),
      await this.jobNeedsReader.cached(),
      task.allowGaps ? returning : undefined,
    );
  }

  private async finish({ term, workedUntil }: Shift, { id, steps }: Operation): Promise<void> {
    const status =
      (['failed', 'cancelled'] as const).find((end) => steps.some(({ phase }) => phase === end)) ?? 'succeeded';
    await term.transaction((tx) => tx.update('operations', { status, finishedAt: this.clock.now() }, 'id = ?', [id]));
    for (const step of steps) workedUntil.delete(step.id);
  }
}
