import { Injectable } from '@nestjs/common';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import { EventCenter } from '../../events/event-center';
import type { Controller } from '../../fleet/controllers/controller.entity';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Clock } from '../../platform/database/clock';
import type { Term } from '../../platform/leadership/term';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';

type Outage = Pick<Controller, 'name' | 'problem' | 'rerunsSuspended'> & { downForMs: number };

/** What becomes of an open attempt on a controller that is down. Null while the attempt is to wait for its return. */
export function endingWhenDown(
  { sentAt, onLoss, outcome }: Pick<OpenAttempt, 'sentAt' | 'onLoss' | 'outcome'>,
  { name, problem, rerunsSuspended, downForMs }: Outage,
  lossTimeout: number,
): AttemptEnding | null {
  if (!sentAt) return { kind: 'withdrawn', reason: `${name} went down before it was sent` };
  if (outcome || (onLoss === 'rerun' && !rerunsSuspended))
    return { kind: 'lost', reason: `${name} went down (${problem})` };
  if (downForMs < lossTimeout * 1000) return null;
  return { kind: 'lost', reason: `${name} has been down for the job's lossTimeout of ${lossTimeout} s` };
}

/** Closes the open attempts of controllers that are down. */
@Injectable()
export class LossSettler {
  private readonly loop: Loop;

  constructor(
    loops: Loops,
    events: EventCenter,
    private readonly fleet: FleetService,
    private readonly attempts: AttemptsRepository,
    private readonly lifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
    private readonly versions: JobVersionsService,
    private readonly clock: Clock,
  ) {
    this.loop = loops.onLeader({ name: 'settling losses', item: 'build', everyMs: 1000 }, (term) => this.runOnce(term));
    events.on('controller.down', this.loop.wake);
  }

  private async runOnce(term: Term): Promise<void> {
    const down = (await this.fleet.all()).filter(({ state }) => state === 'down').map(({ id }) => id);
    if (down.length === 0) return;
    for (const attempt of await this.attempts.findOpen({ controllerIds: down })) {
      const controller = await this.fleet.get(attempt.controllerId);
      if (controller?.state !== 'down') continue;
      const outage = { ...controller, downForMs: this.clock.msSince(controller.downSince ?? this.clock.now()) };
      const item = this.terminator.asRetryItem(term, attempt.buildId, 'record the loss of its controller');
      await this.loop.attempt(item, async () => {
        const { policy } = await this.versions.get(attempt.versionId);
        const ending = endingWhenDown(attempt, outage, policy.lossTimeout);
        if (ending) await term.transaction((tx) => this.lifecycle.closeAttempt(tx, attempt, ending));
      });
    }
  }
}
