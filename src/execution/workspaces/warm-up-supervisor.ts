import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { JobsRepository } from '../../jobs/jobs.repository';
import { Clock } from '../../platform/database/clock';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { WarmUpPlanner } from './warm-up-planner';
import { type WarmUpRun, WarmUpRunner } from './warm-up-runner';
import type { WarmUp } from './warm-up.entity';
import { WorkspacesQueries } from './workspaces.queries';

/** How long a build waits for a warm-up to stop. */
const YIELD_TIMEOUT_MS = 10_000;

interface ActiveWarmUps {
  /** By controller id, as at most one warm-up runs on a controller. */
  runs: Map<number, WarmUpRun & { ended: Promise<void> }>;
  /** Settles once this term has taken over the warm-ups that an earlier leader left running. */
  resumed?: Promise<void>;
}

const sharesDirectory = (attempt: Attempt, job: string) => jobNameKey(attempt.job) === jobNameKey(job);

/** Whether the builds that are open on the controller leave no room for a warm-up of the job. */
const leavesNoRoom = (open: Attempt[], { executors, otherLoad }: Controller, job: string) =>
  open.some((attempt) => attempt.locks || sharesDirectory(attempt, job)) ||
  open.reduce((taken, { slots }) => taken + slots, otherLoad) >= executors;

/** The leader's loop that runs warm-ups in slots that no build wants. They hold no slot, and give way to any build. */
@Injectable()
export class WarmUpSupervisor {
  private readonly active = new PerTerm<ActiveWarmUps>(() => ({ runs: new Map() }));
  private readonly loop: Loop;

  constructor(
    events: EventCenter,
    loops: Loops,
    private readonly queries: WorkspacesQueries,
    private readonly fleet: FleetService,
    private readonly attempts: AttemptsRepository,
    private readonly jobs: JobsRepository,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly planner: WarmUpPlanner,
    private readonly runner: WarmUpRunner,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'warming up', item: 'warm-up', everyMs: 1000 }, (term) => this.runOnce(term));
    events.on('job.changed', this.loop.wake);
  }

  /** Stops a warm-up that is in the way of an attempt about to be triggered. Returns false if it still writes to the attempt's workspace. */
  async yieldTo(term: Term, attempt: Attempt, controller: Controller): Promise<boolean> {
    await this.resume(term);
    const run = this.active.of(term).runs.get(controller.id);
    if (!run) return true;
    const { job } = run.warmUp;
    if (!leavesNoRoom(await this.attempts.findOpen({ controllerIds: [controller.id] }), controller, job)) return true;
    run.checkout.giveWay();
    const ended = await Promise.race([run.ended.then(() => true), delay(YIELD_TIMEOUT_MS, false, { ref: false })]);
    return ended || !sharesDirectory(attempt, job);
  }

  private resume(term: Term): Promise<void> {
    const active = this.active.of(term);
    return (active.resumed ??= this.launch(term, 'running').catch((error: unknown) => {
      active.resumed = undefined;
      throw error;
    }));
  }

  private async runOnce(term: Term): Promise<void> {
    await this.resume(term);
    if (await this.planner.plan(term)) this.loop.wake();
    await this.launch(term, 'running');
    await this.launch(term, 'waiting');
  }

  /** On each controller that has no warm-up under way, follows or begins the first that has this status. */
  private async launch(term: Term, status: 'running' | 'waiting'): Promise<void> {
    const busy = new Set(this.active.of(term).runs.keys());
    const { pauses } = await this.schedulingConfig.current();
    if (status === 'waiting' && pauses.some(({ tenant }) => tenant === null)) return;
    for (const warmUp of await this.queries.firstWarmUps(status, this.clock.now())) {
      const controller = await this.fleet.get(warmUp.controllerId);
      if (!controller || busy.has(controller.id) || this.loop.isSetAside(warmUp.id)) continue;
      if (status === 'running' ? controller.state === 'down' : controller.state !== 'up') continue;
      if (status === 'waiting' && (controller.drained || controller.paused || controller.diskFull)) continue;
      await this.begin(term, warmUp, controller).catch((error: unknown) => this.loop.failed(warmUp, error));
    }
  }

  private async begin(term: Term, warmUp: WarmUp, controller: Controller): Promise<void> {
    const { runs } = this.active.of(term);
    const job = await this.jobs.getById(warmUp.jobId);
    const run = this.runner.prepare(term, warmUp, controller, job.name);
    const work = async () => {
      // The run is in `runs` before this read returns, so a build that the read misses finds the run in `yieldTo`.
      const open = await this.attempts.findOpen({ controllerIds: [controller.id] });
      const noRoom = leavesNoRoom(open, controller, run.warmUp.job);
      if (warmUp.status === 'waiting') {
        const reason = this.planner.whyUnwanted(job, controller, open);
        if (reason) return this.planner.skip(term, warmUp, reason);
        if (noRoom || controller.reservation) return;
      } else if (noRoom) run.checkout.giveWay();
      await this.runner.run(term, run, job);
    };
    const ended = this.loop.start(warmUp, work).finally(() => runs.delete(controller.id));
    runs.set(controller.id, { ...run, ended });
  }
}
