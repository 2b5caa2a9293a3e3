import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { groupBy } from '../../platform/util/group-by';
import { type Claim, isAttemptOpen } from './claim';
import { ClaimsQueries } from './claims.queries';
import { LocksRepository } from './locks.repository';
import { LocksService } from './locks.service';

type JobClaim = Omit<Claim, 'names'>;

/** Whether its attempt was closed without proof that the execution had ended. */
const isInDoubt = ({ attemptStatus, controllerState }: JobClaim) =>
  ['lost', 'moved'].includes(attemptStatus) && controllerState !== null;

/** Frees the resources with which attempts were placed, once their executions are known to have ended. */
@Injectable()
export class JobLockReleaser {
  /** As they were last read. */
  private claims: JobClaim[] = [];
  /** A loop of its own, so that a slow controller delays no other hand-over. */
  private readonly checking: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly queries: ClaimsQueries,
    private readonly repository: LocksRepository,
    private readonly locks: LocksService,
    private readonly fleet: FleetService,
  ) {
    const freeing = loops.onLeader({ name: 'freeing locks', everyMs: 1000 }, (term) => this.freeEnded(term));
    this.checking = loops.onLeader({ name: 'looking for lost holders of locks', everyMs: 1000 }, (term) =>
      this.freeVanished(term),
    );
    events.on('locks.changed', freeing.wake);
    for (const name of ['build.ended', 'build.redo'] as const)
      events.on(name, ({ buildId }) => this.claims.some((it) => it.buildId === buildId) && freeing.wake());
  }

  private async freeEnded(term: Term): Promise<void> {
    this.claims = await this.queries.find({ ofJobs: true });
    if (this.claims.some(isInDoubt)) this.checking.wake();
    await this.free(
      term,
      this.claims.filter((claim) => !isAttemptOpen(claim) && !isInDoubt(claim)),
    );
  }

  /** An execution that its controller still shows is being stopped as a stale one. */
  private async freeVanished(term: Term): Promise<void> {
    const byController = groupBy(this.claims.filter(isInDoubt), ({ controllerId }) => controllerId);
    for (const [id, claims] of byController) {
      const controller = await this.fleet.get(id);
      if (controller?.state !== 'up') continue;
      try {
        const { running, queue } = await this.fleet.client(controller).controller.observe();
        const shown = new Set([...running, ...queue].map(({ marker }) => marker));
        await this.free(
          term,
          claims.filter(({ marker }) => !shown.has(marker)),
        );
      } catch (error) {
        if (!(error instanceof JenkinsError)) throw error;
      }
    }
  }

  private async free(term: Term, claims: JobClaim[]): Promise<void> {
    if (claims.length === 0) return;
    const ids = claims.map(({ id }) => id);
    await term.transaction(async (tx) => {
      await this.repository.deleteClaims(tx, ids);
      this.locks.announce(tx);
    });
    this.claims = this.claims.filter(({ id }) => !ids.includes(id));
  }
}
