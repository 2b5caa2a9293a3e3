import { Injectable } from '@nestjs/common';
import { Settings } from '../../../platform/config/settings';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Term } from '../../../platform/leadership/term';
import { Loops } from '../../../platform/loops/loops';
import { isUndecided } from '../../../scheduler/locks/claim';
import { LocksRepository } from '../../../scheduler/locks/locks.repository';
import { LocksService } from '../../../scheduler/locks/locks.service';
import { FleetSteps } from '../fleet-steps';
import { QuestionWatcher } from '../question-watcher';

/**
 * A waiting step that can't be heard keeps its turn, as it must through a change of leader. Its controller may stay up and
 * never list it again, as without the hook. So the step is passed over after the time that makes a silent controller down.
 */
@Injectable()
export class SilentWaiters {
  /** By claim id, on the monotonic clock. */
  private readonly unheardSince = new PerTerm(() => new Map<number, number>());

  constructor(
    loops: Loops,
    steps: FleetSteps,
    private readonly watcher: QuestionWatcher,
    private readonly locks: LocksService,
    private readonly repository: LocksRepository,
    private readonly settings: Settings,
  ) {
    loops.onLeader({ name: 'passing over silent steps', everyMs: 1000 }, async (term) => {
      if (steps.hasOpen) await this.runOnce(term);
    });
  }

  private async runOnce(term: Term): Promise<void> {
    const waiting = (await this.locks.readClaims({})).filter(isUndecided);
    const [listings, since, now] = [this.watcher.listings(term), this.unheardSince.of(term), performance.now()];
    const earlier = new Map(since);
    since.clear();
    const changed = waiting.filter(({ id, controllerId, marker, silent }) => {
      if (listings.get(controllerId)?.some((run) => run.marker === marker && run.state === 'running')) return silent;
      const from = earlier.get(id) ?? now;
      since.set(id, from);
      return !silent && now - from >= this.settings.env.JSCHED_DOWN_AFTER_MS;
    });
    if (changed.length === 0) return;
    await term.transaction(async (tx) => {
      for (const { id, silent } of changed) await this.repository.setSilent(tx, id, !silent);
      this.locks.announce(tx);
    });
  }
}
