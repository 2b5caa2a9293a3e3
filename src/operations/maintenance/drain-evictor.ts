import { Injectable } from '@nestjs/common';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';

/** The leader's loop that evicts builds from controllers whose drain has passed its deadline. */
@Injectable()
export class DrainEvictor {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly fleet: FleetService,
    private readonly attempts: AttemptsRepository,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'moving builds', item: 'build', everyMs: 500 }, (term) => this.runOnce(term));
  }

  private async runOnce(term: Term): Promise<void> {
    const hasPassed = (deadline?: string | null) => deadline && new Date(deadline) <= this.clock.now();
    const due = (await this.fleet.all()).filter(
      ({ drain, maintenance }) => hasPassed(drain?.deadline) || hasPassed(maintenance?.deadline),
    );
    if (due.length === 0) return;
    for (const attempt of await this.attempts.findOpen({ controllerIds: due.map(({ id }) => id) }))
      if (!attempt.moving && (attempt.onLoss === 'rerun' || !attempt.sentAt))
        await this.loop.attempt(this.terminator.asRetryItem(term, attempt.buildId, 'move it'), () =>
          term.transaction((tx) => this.buildLifecycle.evict(tx, attempt)),
        );
  }
}
