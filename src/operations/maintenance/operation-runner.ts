import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { coverageGapWithout } from './coverage-gap';
import { JobNeedsReader } from './job-needs-reader';
import { isBusyStep, isFinalPhase, type OperationSpec, type OperationWithSteps, type StepUpdate } from './operation';
import type { OperationStep } from './operation-step.entity';
import type { Operation } from './operation.entity';
import { OperationsRepository } from './operations.repository';
import { StepExecutor, whyUnavailable } from './step-executor';
import { StepWriter } from './step-writer';

const inService = (it: Controller) => !whyUnavailable(it) && !it.drained && !it.diskFull;
const changesStep = (step: OperationStep, { phase, progress, note = null }: StepUpdate) =>
  Boolean(phase ?? progress) || note !== step.note;

/** The leader's loop that carries operations out. All their state is in their rows, so a new leader continues them. */
@Injectable()
export class OperationRunner {
  private readonly loop: Loop;
  /** By step id: Infinity while the step is being worked on, and then when that ended. A row read before then is out of date. */
  private readonly workedUntil = new PerTerm(() => new Map<number, number>());

  constructor(
    events: EventCenter,
    loops: Loops,
    private readonly operations: OperationsRepository,
    private readonly stepWriter: StepWriter,
    private readonly stepExecutor: StepExecutor,
    private readonly jobNeedsReader: JobNeedsReader,
    private readonly fleet: FleetService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'carrying operations out', item: 'operation', everyMs: 500 }, (term) =>
      this.runOnce(term),
    );
    events.on('operation.changed', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const readAt = performance.now();
    for (const operation of (await this.operations.list({ status: 'running' })).reverse()) {
      for (const step of operation.steps.filter(isBusyStep))
        if ((this.workedUntil.of(term).get(step.id) ?? 0) < readAt) this.advanceInBackground(term, operation, step);
      await this.loop.attempt({ id: operation.id }, async () => {
        await this.startWaitingSteps(term, operation);
        if (operation.steps.every(({ phase }) => isFinalPhase(phase))) await this.finish(term, operation);
      });
    }
  }

  /** The loop does not wait for this, so that a slow controller holds up no other. */
  private advanceInBackground(term: Term, operation: Operation, step: OperationStep): void {
    const workedUntil = this.workedUntil.of(term);
    const report = (update: StepUpdate) => this.stepWriter.apply(term, operation, step, update);
    let progressed = false;
    workedUntil.set(step.id, Infinity);
    void this.loop
      .start({ id: `${operation.id}, step ${step.id}` }, async () => {
        const cancelled = operation.stopReason && step.phase === 'draining';
        const update: StepUpdate = cancelled
          ? { phase: 'cancelled' }
          : (step.phase === 'draining' && (await this.recheckCoverage(operation, step))) ||
            (await this.stepExecutor.advance(operation, step, report));
        if (changesStep(step, update)) await report(update);
        progressed = Boolean(update.phase ?? update.progress);
      })
      .finally(() => {
        workedUntil.set(step.id, performance.now());
        if (progressed) this.loop.wake();
      });
  }

  /** Only this loop takes controllers out of service, one after another, so two operations can't leave a gap between them. */
  private async startWaitingSteps(term: Term, operation: OperationWithSteps): Promise<void> {
    let freePlaces = operation.spec.batch - operation.steps.filter(isBusyStep).length;
    for (const step of operation.steps.filter(({ phase }) => phase === 'waiting')) {
      const update: StepUpdate = operation.stopReason
        ? { phase: 'cancelled' }
        : freePlaces > 0
          ? await this.decideStart(operation, step)
          : {};
      if (!changesStep(step, update)) continue;
      await this.stepWriter.apply(term, operation, step, update);
      if (update.phase && !isFinalPhase(update.phase)) freePlaces--;
      if (update.phase) this.loop.wake();
    }
  }

  private async decideStart({ kind, spec }: Operation, { controllerId }: OperationStep): Promise<StepUpdate> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    if (!controller) return { phase: 'skipped', note: 'it has left the fleet' };
    if (kind === 'clean')
      return controller.state === 'down'
        ? { phase: 'skipped', note: whyUnavailable(controller) }
        : { phase: 'cleaning' };
    if (controller.maintenance) return { note: `operation ${controller.maintenance.operationId} is at work on it` };
    if (kind !== 'remove' && whyUnavailable(controller)) return { note: whyUnavailable(controller) };
    const gap = await this.coverageGapOf(spec, controller, fleet, inService);
    return gap ? { note: `it ${gap}` } : { phase: 'draining' };
  }

  /**
   * A drain may last hours, in which the controllers that cover for this one can fail. The step then goes back to waiting.
   * If they have only missed a poll, it keeps draining but goes no further.
   */
  private async recheckCoverage({ spec }: Operation, { controllerId }: OperationStep): Promise<StepUpdate | null> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    const gap = controller && (await this.coverageGapOf(spec, controller, fleet, inService));
    if (!gap) return null;
    const lasting = await this.coverageGapOf(spec, controller, fleet, (it) =>
      inService(it.state === 'suspect' ? { ...it, state: 'up' } : it),
    );
    return { note: `it ${gap}`, ...(lasting && { phase: 'waiting' }) };
  }

  /** `allowGaps` waives only the gaps that no order of the steps could avoid. */
  private async coverageGapOf(
    spec: OperationSpec,
    controller: Controller,
    fleet: Controller[],
    counts: typeof inService,
  ): Promise<string | null> {
    if (!inService({ ...controller, drained: !controller.approved || controller.drain !== null })) return null;
    const others = fleet.filter((it) => it !== controller);
    const returning = others.filter(({ maintenance, drain }) => maintenance && maintenance.kind !== 'remove' && !drain);
    return coverageGapWithout(
      controller,
      others.filter(counts),
      await this.jobNeedsReader.cached(),
      spec.allowGaps ? returning : undefined,
    );
  }

  private async finish(term: Term, { id, steps }: OperationWithSteps): Promise<void> {
    const status =
      (['failed', 'cancelled'] as const).find((end) => steps.some(({ phase }) => phase === end)) ?? 'succeeded';
    await term.transaction((tx) => this.operations.finish(tx, id, status, this.clock.now()));
    for (const step of steps) this.workedUntil.of(term).delete(step.id);
  }
}
