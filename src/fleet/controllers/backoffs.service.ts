import { Injectable } from '@nestjs/common';
import { Settings } from '../../platform/config/settings';
import { Clock, DAY_MS } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { Backoff } from './backoff.entity';
import { BackoffsRepository } from './backoffs.repository';
import { ALL_JOBS, type Controller } from './controller.entity';
import { FleetService } from './fleet.service';

/** Failures in a row that keep every job off a controller. */
const FAILURES_FOR_ALL_JOBS = 3;

/**
 * Where the cause of a failed start lies: with the `job` on this controller until someone acts, with the `controller` or
 * the way to it, or with `either`. A `request` that has never worked there doesn't count against the controller.
 */
export type StartFault = 'job' | 'request' | 'either' | 'controller';

export const activeBackoff = (controller: Controller, versionId: number, now: Date): Backoff | undefined =>
  controller.backoffs.find((backoff) => backoff.versionId === versionId && backoff.until > now);

/** Keeps builds away from where they have just failed to start, for longer each time, up to JSCHED_KEEP_OUT_MS. */
@Injectable()
export class BackoffsService {
  constructor(
    private readonly fleet: FleetService,
    private readonly backoffs: BackoffsRepository,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async recordFailure(
    term: Term,
    { controllerId, versionId }: Pick<Backoff, 'controllerId' | 'versionId'>,
    fault: StartFault,
    reason: string,
    missingPermission?: string,
  ): Promise<void> {
    const controller = await this.fleet.get(controllerId);
    if (!controller) return;
    const longestMs = this.settings.env.JSCHED_KEEP_OUT_MS;
    const failuresOf = (id: number) => controller.backoffs.find((backoff) => backoff.versionId === id)?.failures ?? 0;
    const durationAfter = (failures: number) => Math.min((longestMs / 60) * 2 ** (failures - 1), longestMs);

    const ofJob = failuresOf(versionId) + 1;
    const jobMs = fault === 'job' ? longestMs : durationAfter(ofJob);
    await this.store(term, { controllerId, versionId, failures: ofJob, reason, missingPermission }, jobMs);
    if (fault === 'job' || fault === 'request') return;
    // One job that keeps failing says nothing of the others, so it counts against the controller once.
    if ((fault === 'either' && ofJob > 1) || activeBackoff(controller, ALL_JOBS, this.clock.now())) return;
    const failures = failuresOf(ALL_JOBS) + 1;
    await this.store(
      term,
      { controllerId, versionId: ALL_JOBS, failures, reason: `it can't start builds: ${reason}`, missingPermission },
      failures < FAILURES_FOR_ALL_JOBS ? 0 : durationAfter(failures + 1),
    );
  }

  /** For a cause that is no failure, and whose end the caller watches for. */
  keepOff(term: Term, backoff: Pick<Backoff, 'controllerId' | 'versionId' | 'reason'>, forMs: number): Promise<void> {
    return this.store(term, { ...backoff, failures: 0 }, forMs);
  }

  backOffAllJobs(term: Term, controllerId: number, reason: string): Promise<void> {
    const backoff = { controllerId, versionId: ALL_JOBS, failures: FAILURES_FOR_ALL_JOBS, reason };
    return this.store(term, backoff, this.settings.env.JSCHED_KEEP_OUT_MS);
  }

  /** For when a build has started on the controller, which ends the run of failures. A backoff that is still active stays. */
  async clearFailures(term: Term, { id, backoffs }: Controller, versionId: number): Promise<void> {
    const versionIds = [versionId, ALL_JOBS];
    if (!backoffs.some((backoff) => versionIds.includes(backoff.versionId) && backoff.until <= this.clock.now()))
      return;
    await term.transaction((tx) => this.backoffs.deleteIfRunOut(tx, id, versionIds, this.clock.now()));
    this.fleet.announceChange(id);
  }

  private async store(term: Term, backoff: Omit<Backoff, 'until'>, forMs: number): Promise<void> {
    const { controllerId, versionId, reason } = backoff;
    await term.transaction(async (tx) => {
      await this.backoffs.replaceIfControllerExists(tx, { ...backoff, until: this.clock.in(forMs) });
      await this.backoffs.deleteRunOutBefore(tx, controllerId, this.clock.in(-DAY_MS));
    });
    if (versionId === ALL_JOBS && forMs > 0) this.log.warn('a controller is kept out', { controllerId, forMs, reason });
    this.fleet.announceChange(controllerId);
  }
}
