import { Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';
import { durationText } from '../../platform/text/words';
import { LaneHeadCache } from '../../queue/lane-head-cache';
import { tableAfterSteps } from './grant-locks';
import { LocksService } from './locks.service';

/** Cancels a waiting build that still can't have its job's resources after the job's `lockTimeout`. */
@Injectable()
export class JobLockTimeouts {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    private readonly lanes: LaneHeadCache,
    private readonly locks: LocksService,
    private readonly lifecycle: BuildLifecycle,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'timing out waits for locks', item: 'build', everyMs: 1000 }, (term) =>
      this.runOnce(term),
    );
  }

  private async runOnce(term: Term): Promise<void> {
    const now = this.clock.now().getTime();
    const overdue = [...this.lanes.all()].flatMap(({ tenant, head, resources, held }) =>
      resources && 'want' in resources && resources.timeoutMs > 0 && now - head.since >= resources.timeoutMs && !held
        ? { ...resources, tenant, id: head.id }
        : [],
    );
    const locks = await this.locks.read([...new Set(overdue.map(({ tenant }) => tenant))]);
    for (const { id, tenant, want, timeoutMs } of overdue) {
      const obstacle = tableAfterSteps(locks.get(tenant)).obstacleTo([want]);
      if (!obstacle) continue;
      const reason = `it waited longer than the job's lockTimeout of ${durationText(timeoutMs)}: ${obstacle.message}`;
      await this.loop.attempt({ id }, () => term.step(id, (tx) => this.lifecycle.dismiss(tx, id, reason)));
    }
  }
}
