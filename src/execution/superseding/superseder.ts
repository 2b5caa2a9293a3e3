import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { isFinal } from '../../builds/lifecycle/status';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { PollSchedule } from '../../health/poll-schedule';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { Transaction } from '../../platform/database/transaction';
import { PerTerm } from '../../platform/leadership/per-term';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { type OwedSupersession, SupersedingQueries } from './superseding.queries';
import { SupersessionsRepository } from './supersessions.repository';

const AT_ONCE = 500;
/** How soon a build that is still starting is tried again. */
const RETRY_MS = 200;
const POLL_AFTER_MS = 100;

const answer = z.object({ taken: z.boolean() });

/** Whether the controller has no such route, or none that our user may call. */
export const lacksRoute = ({ status }: JenkinsError): boolean => status === 404 || status === 403;

/**
 * Ends the builds that a newer one has superseded. A waiting one is aborted. A running one is interrupted as Jenkins does
 * it: once, as NOT_BUILT, and with all the time that its clean-up takes.
 */
@Injectable()
export class Superseder {
  /** Build ids. */
  private readonly underWay = new PerTerm(() => new Set<number>());
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly supersessions: SupersessionsRepository,
    private readonly queries: SupersedingQueries,
    private readonly lifecycle: BuildLifecycle,
    private readonly fleet: FleetService,
    private readonly polls: PollSchedule,
  ) {
    this.loop = loops.onLeader({ name: 'superseding builds', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
    events.on('build.redo', this.loop.wake);
  }

  async supersede(tx: Transaction, buildIds: number[], byNumber: number, cause: 'milestone' | 'abortPrevious') {
    await this.supersessions.add(tx, buildIds, byNumber, cause === 'milestone');
    if (buildIds.length > 0) tx.afterCommit(this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const underWay = this.underWay.of(term);
    const owed = await this.queries.owed([...this.loop.setAside, ...underWay], AT_ONCE);
    const work = owed.map((it) => {
      underWay.add(it.buildId);
      return this.loop
        .start({ id: it.buildId }, () => this.settle(term, it))
        .finally(() => underWay.delete(it.buildId));
    });
    // A slow controller must not hold up the others, so only builds that need none are waited for.
    await Promise.all(work.filter((_, index) => owed[index]?.status === 'queued'));
    if (owed.length === AT_ONCE) this.loop.wakeIn(RETRY_MS);
  }

  private async settle(term: Term, owed: OwedSupersession): Promise<unknown> {
    const { buildId, status, sentAt, byNumber } = owed;
    const reason = `Superseded by ${owed.milestone ? owed.jobName : ''}#${byNumber}`;
    const stop = () => term.step(buildId, (tx) => this.lifecycle.stop(tx, buildId, reason));
    if (isFinal(status)) return term.step(buildId, (tx) => this.supersessions.delete(tx, buildId));
    if (status === 'queued' || !sentAt) return stop();
    const controller = await this.fleet.get(owed.controllerId);
    if (controller?.state !== 'up') return undefined;
    const { job, executionNumber: number, marker, milestone, round: id } = owed;
    if (number === null) return this.loop.wakeIn(RETRY_MS);
    try {
      const input = { job, number, marker, id, milestone, by: { job: owed.jobName, number: byNumber } };
      const { taken } = await this.fleet.client(controller).hook.call('supersede', input, answer);
      if (!taken) return this.loop.wakeIn(RETRY_MS);
    } catch (error) {
      if (!(error instanceof JenkinsError)) throw error;
      return lacksRoute(error) ? stop() : undefined;
    }
    this.polls.pollSoon(controller.id, POLL_AFTER_MS);
    return term.step(buildId, (tx) => this.supersessions.markTold(tx, owed, owed.attempt));
  }
}
