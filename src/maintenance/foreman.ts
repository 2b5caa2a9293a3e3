import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import type { Controller } from '../fleet/controller.entity';
import { Fleet } from '../fleet/fleet';
import { Clock } from '../platform/database/clock';
import { Leadership } from '../platform/leadership/leadership';
import type { Loop } from '../platform/loops/loop';
import { Loops } from '../platform/loops/loops';
import type { Term } from '../platform/leadership/term';
import { Coverage, gapWithout } from './coverage';
import { type Advance, isBusy, isOver, type Operation, type Step, type Task } from './operation';
import { Operations } from './operations';
import { Phases, unavailable } from './phases';
import { Steps } from './steps';

interface Shift {
  term: Term;
  /** For each step, Infinity while it is being worked on, and then when that ended. A row read before then is out of date. */
  workedUntil: Map<number, number>;
}

const inService = (it: Controller) => !unavailable(it) && !it.drained && !it.diskFull;
const isNews = (step: Step, { phase, progress, note = null }: Advance) =>
  Boolean(phase ?? progress) || note !== step.note;

/** The leader's loop that carries operations out. All that it knows is in their rows. */
@Injectable()
export class Foreman {
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    events: EventCenter,
    loops: Loops,
    private readonly operations: Operations,
    private readonly steps: Steps,
    private readonly phases: Phases,
    private readonly coverage: Coverage,
    private readonly fleet: Fleet,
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
      for (const step of operation.steps.filter(isBusy))
        if ((shift.workedUntil.get(step.id) ?? 0) < readAt) this.work(shift, operation, step);
      await this.loop.attempt({ id: operation.id }, async () => {
        await this.admit(shift.term, operation);
        if (operation.steps.every(({ phase }) => isOver(phase))) await this.finish(shift, operation);
      });
    }
  }

  /** Apart from the loop, so that a slow controller holds up no other. */
  private work({ term, workedUntil }: Shift, operation: Operation, step: Step): void {
    const report = (advance: Advance) => this.steps.move(term, operation, step, advance);
    let moved = false;
    workedUntil.set(step.id, Infinity);
    void this.loop
      .start({ id: `${operation.id}, step ${step.id}` }, async () => {
        const calledOff = operation.stopReason && step.phase === 'draining';
        const advance: Advance = calledOff
          ? { phase: 'cancelled' }
          : (step.phase === 'draining' && (await this.secondThoughts(operation, step))) ||
            (await this.phases.advance(operation, step, report));
        if (isNews(step, advance)) await report(advance);
        moved = Boolean(advance.phase ?? advance.progress);
      })
      .finally(() => {
        workedUntil.set(step.id, performance.now());
        if (moved) this.loop.wake();
      });
  }

  /** Only this loop takes controllers out of service, one after another, so two operations can't empty a group between them. */
  private async admit(term: Term, operation: Operation): Promise<void> {
    let room = operation.task.batch - operation.steps.filter(isBusy).length;
    for (const step of operation.steps.filter(({ phase }) => phase === 'waiting')) {
      const advance: Advance = operation.stopReason
        ? { phase: 'cancelled' }
        : room > 0
          ? await this.entryOf(operation, step)
          : {};
      if (!isNews(step, advance)) continue;
      await this.steps.move(term, operation, step, advance);
      if (advance.phase && !isOver(advance.phase)) room--;
      if (advance.phase) this.loop.wake();
    }
  }

  private async entryOf({ kind, task }: Operation, { controllerId }: Step): Promise<Advance> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    if (!controller) return { phase: 'skipped', note: 'it has left the fleet' };
    if (kind === 'clean')
      return controller.state === 'down' ? { phase: 'skipped', note: unavailable(controller) } : { phase: 'cleaning' };
    if (controller.maintenance) return { note: `operation ${controller.maintenance.operationId} is at work on it` };
    if (kind !== 'remove' && unavailable(controller)) return { note: unavailable(controller) };
    const gap = await this.gapOf(task, controller, fleet, inService);
    return gap ? { note: `it ${gap}` } : { phase: 'draining' };
  }

  /** A drain may last hours, in which the controller that was to stand in can fail. One missed poll only holds it up. */
  private async secondThoughts({ task }: Operation, { controllerId }: Step): Promise<Advance | null> {
    const fleet = await this.fleet.all();
    const controller = fleet.find(({ id }) => id === controllerId);
    const gap = controller && (await this.gapOf(task, controller, fleet, inService));
    if (!gap) return null;
    const lasting = await this.gapOf(task, controller, fleet, (it) =>
      inService(it.state === 'suspect' ? { ...it, state: 'up' } : it),
    );
    return { note: `it ${gap}`, ...(lasting && { phase: 'waiting' }) };
  }

  /** `allowGaps` waives only those that no order of the steps could avoid. */
  private async gapOf(
    task: Task,
    controller: Controller,
    fleet: Controller[],
    serves: typeof inService,
  ): Promise<string | null> {
    if (!inService({ ...controller, drained: !controller.approved || controller.drain !== null })) return null;
    const others = fleet.filter((it) => it !== controller);
    const returning = others.filter(({ maintenance, drain }) => maintenance && maintenance.kind !== 'remove' && !drain);
    return gapWithout(
      controller,
      others.filter(serves),
      await this.coverage.recent(),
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
