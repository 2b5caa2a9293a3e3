import { Injectable } from '@nestjs/common';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import type { Backoff } from './backoff.entity';
import { ALL_JOBS, type Controller } from './controller.entity';
import { FleetService } from './fleet.service';

/** Failures in a row that keep every job off a controller. */
const FAILURES_FOR_ALL_JOBS = 3;

export const activeBackoff = (controller: Controller, versionId: number, now: Date): Backoff | undefined =>
  controller.backoffs.find((hold) => hold.versionId === versionId && hold.until > now);

/** Keeps work away from where it has just failed to start, for longer each time, up to JSCHED_KEEP_OUT_MS. */
@Injectable()
export class BackoffsService {
  constructor(
    private readonly fleet: FleetService,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /**
   * `fault` says where the cause lies: with the `job` on this controller until someone acts, with the `controller`
   * or the way to it, or with `either`. That of a `request` that has never worked there is not held against the controller.
   */
  async recordFailure(
    term: Term,
    controllerId: number,
    versionId: number,
    fault: 'job' | 'request' | 'either' | 'controller',
    reason: string,
  ): Promise<void> {
    const controller = await this.fleet.get(controllerId);
    if (!controller) return;
    const longest = this.settings.env.JSCHED_KEEP_OUT_MS;
    const strikesOn = (id: number) => controller.backoffs.find((hold) => hold.versionId === id)?.strikes ?? 0;
    const backoff = (strikes: number) => Math.min((longest / 60) * 2 ** (strikes - 1), longest);

    const own = strikesOn(versionId) + 1;
    await this.put(term, { controllerId, versionId, strikes: own, reason }, fault === 'job' ? longest : backoff(own));
    if (fault === 'job' || fault === 'request') return;
    // One job that keeps failing says nothing of the others, so it counts against the controller once.
    if ((fault === 'either' && own > 1) || activeBackoff(controller, ALL_JOBS, this.clock.now())) return;
    const strikes = strikesOn(ALL_JOBS) + 1;
    const forMs = strikes < FAILURES_FOR_ALL_JOBS ? 0 : backoff(strikes + 1);
    await this.put(
      term,
      { controllerId, versionId: ALL_JOBS, strikes, reason: `it can't start builds: ${reason}` },
      forMs,
    );
  }

  backOffAllJobs(term: Term, controllerId: number, reason: string): Promise<void> {
    return this.put(
      term,
      { controllerId, versionId: ALL_JOBS, strikes: FAILURES_FOR_ALL_JOBS, reason },
      this.settings.env.JSCHED_KEEP_OUT_MS,
    );
  }

  /** A build has started there, which ends the run of failures. */
  async clearFailures(term: Term, controller: Controller, versionId: number): Promise<void> {
    const spent = controller.backoffs.filter(
      (hold) => [versionId, ALL_JOBS].includes(hold.versionId) && hold.until <= this.clock.now(),
    );
    if (spent.length === 0) return;
    await term.transaction((tx) =>
      tx.execute('DELETE FROM holds WHERE controllerId = ? AND versionId IN (?) AND until <= ?', [
        controller.id,
        [versionId, ALL_JOBS],
        this.clock.now(),
      ]),
    );
    this.fleet.announceChange(controller.id);
  }

  private async put(term: Term, hold: Omit<Backoff, 'until'>, forMs: number): Promise<void> {
    const { controllerId, versionId, strikes, reason } = hold;
    await term.transaction(async (tx) => {
      await tx.execute(
        'REPLACE INTO holds (controllerId, versionId, strikes, until, reason) SELECT id, ?, ?, ?, ? FROM controllers WHERE id = ?',
        [versionId, strikes, this.clock.in(forMs), reason, controllerId],
      );
      await tx.execute('DELETE FROM holds WHERE controllerId = ? AND until < ?', [
        controllerId,
        this.clock.in(-86_400_000),
      ]);
    });
    if (versionId === ALL_JOBS && forMs > 0) this.log.warn('a controller is kept out', { controllerId, forMs, reason });
    this.fleet.announceChange(controllerId);
  }
}
