import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Job } from '../../jobs/job.entity';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Leadership } from '../../platform/leadership/leadership';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import type { Term } from '../../platform/leadership/term';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import type { WarmUp } from './warm-up';
import { WarmUpPlanner } from './warm-up-planner';
import { type WarmUpRun, WarmUpRunner } from './warm-up-runner';

/** After each time that it has made way, a warm-up waits this much longer. */
const BACK_OFF_MS = 2000;
const MAKE_WAY_MS = 10_000;

/** At most one warm-up runs on a controller. */
interface Shift {
  term: Term;
  runs: Map<number, WarmUpRun & { ended: Promise<void> }>;
  /** Settles once it has taken over what an earlier leader left running. */
  resumed?: Promise<void>;
}

const sharesDirectory = (attempt: Attempt, job: string) => jobNameKey(attempt.job) === jobNameKey(job);

/** Whether the builds that are open on the controller leave no room for a warm-up of the job. */
const crowdsOut = (open: Attempt[], { executors, otherLoad }: Controller, job: string) =>
  open.some((attempt) => attempt.locks || sharesDirectory(attempt, job)) ||
  open.reduce((taken, { slots }) => taken + slots, otherLoad) >= executors;

/** The leader's loop that runs warm-ups in slots that no build wants. They hold no slot, and give way to any build. */
@Injectable()
export class WarmUpSupervisor {
  private readonly shift: () => Shift | undefined;
  private readonly loop: Loop;

  constructor(
    leadership: Leadership,
    events: EventCenter,
    loops: Loops,
    private readonly database: Database,
    private readonly fleet: FleetService,
    private readonly builds: BuildsRepository,
    private readonly schedulingConfigService: SchedulingConfigService,
    private readonly planner: WarmUpPlanner,
    private readonly runner: WarmUpRunner,
    private readonly clock: Clock,
  ) {
    this.shift = leadership.perTerm((term) => ({ term, runs: new Map() }));
    this.loop = loops.onLeader({ name: 'warming up', item: 'warm-up', everyMs: 1000 }, () => this.runOnce());
    events.on('job.changed', this.loop.wake);
  }

  /** For an attempt that is about to be triggered. Returns false if a warm-up still writes to its workspace. */
  async yieldTo(attempt: Attempt, controller: Controller): Promise<boolean> {
    const shift = this.shift();
    if (shift) await this.resumed(shift);
    const run = shift?.runs.get(controller.id);
    if (!run) return true;
    const { job } = run.warmUp;
    if (!crowdsOut(await this.builds.openAttempts({ controllerIds: [controller.id] }), controller, job)) return true;
    run.fetch.giveWay();
    const ended = await Promise.race([run.ended.then(() => true), delay(MAKE_WAY_MS, false, { ref: false })]);
    return ended || !sharesDirectory(attempt, job);
  }

  private resumed(shift: Shift): Promise<void> {
    return (shift.resumed ??= this.launch(shift, 'running').catch((error: unknown) => {
      shift.resumed = undefined;
      throw error;
    }));
  }

  private async runOnce(): Promise<void> {
    const shift = this.shift();
    if (!shift) return;
    await this.resumed(shift);
    if (await this.planner.plan(shift.term)) this.loop.wake();
    await this.launch(shift, 'running');
    await this.launch(shift, 'waiting');
  }

  private async launch(shift: Shift, status: 'running' | 'waiting'): Promise<void> {
    const busy = new Set(shift.runs.keys());
    const { pauses } = await this.schedulingConfigService.current();
    if (status === 'waiting' && pauses.some(({ tenant }) => tenant === null)) return;
    // The first of each controller that may run. Only a job's or a tenant's pause leaves the others going.
    const firsts = await this.database.rows<WarmUp>(
      `SELECT * FROM warm_ups WHERE id IN (
         SELECT MIN(w.id) FROM warm_ups w JOIN jobs j ON j.id = w.jobId
         WHERE w.status = ? AND (w.status = 'running' OR (
           w.changedAt + INTERVAL w.yields * ${BACK_OFF_MS * 1000} MICROSECOND <= ?
           AND NOT EXISTS (SELECT 1 FROM pauses p WHERE p.tenant = j.tenant AND IFNULL(p.jobId, j.id) = j.id)))
         GROUP BY w.controllerId)`,
      [status, this.clock.now()],
    );
    for (const warmUp of firsts) {
      const controller = await this.fleet.get(warmUp.controllerId);
      if (!controller || busy.has(controller.id) || this.loop.isSetAside(warmUp.id)) continue;
      if (status === 'running' ? controller.state === 'down' : controller.state !== 'up') continue;
      if (status === 'waiting' && (controller.drained || controller.paused || controller.diskFull)) continue;
      await this.begin(shift, warmUp, controller).catch((error: unknown) => this.loop.failed(warmUp, error));
    }
  }

  private async begin({ term, runs }: Shift, warmUp: WarmUp, controller: Controller): Promise<void> {
    const job = await this.database.manager.findOneByOrFail(Job, { id: warmUp.jobId });
    const run = this.runner.prepare(term, warmUp, controller, job.name);
    const work = async () => {
      // Read after the run is entered: a build that this misses finds the run, and has it make way.
      const open = await this.builds.openAttempts({ controllerIds: [controller.id] });
      const crowded = crowdsOut(open, controller, run.warmUp.job);
      if (warmUp.status === 'waiting') {
        const objection = this.planner.objectionTo(job, controller, open);
        if (objection) return this.planner.skip(term, warmUp, objection);
        if (crowded || controller.reservation) return;
      } else if (crowded) run.fetch.giveWay();
      await this.runner.run(term, run, job);
    };
    const ended = this.loop.start(warmUp, work).finally(() => runs.delete(controller.id));
    runs.set(controller.id, { ...run, ended });
  }
}
