import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Builds } from '../builds/builds';
import { Lifecycle } from '../builds/lifecycle';
import { Fleet } from '../fleet/fleet';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Leadership } from '../platform/leadership';
import type { Term } from '../platform/term';

/** Moves builds off controllers whose drain has passed its deadline. */
@Injectable()
export class Mover {
  private readonly nudge: () => void;

  constructor(
    leadership: Leadership,
    background: Background,
    private readonly fleet: Fleet,
    private readonly builds: Builds,
    private readonly lifecycle: Lifecycle,
    private readonly clock: Clock,
  ) {
    const current = leadership.perTerm((term) => term);
    this.nudge = background.loop('moving builds', async () => {
      const term = current();
      if (term?.working) await this.runOnce(term);
    });
  }

  @Interval(500)
  sweep(): void {
    this.nudge();
  }

  private async runOnce(term: Term): Promise<void> {
    const hasPassed = (deadline?: string | null) => deadline && new Date(deadline) <= this.clock.now();
    const due = (await this.fleet.all()).filter(
      ({ drain, maintenance }) => hasPassed(drain?.deadline) || hasPassed(maintenance?.deadline),
    );
    if (due.length === 0) return;
    for (const attempt of await this.builds.openAttempts({ controllerIds: due.map(({ id }) => id) }))
      if (!attempt.moving && (attempt.onLoss === 'rerun' || !attempt.sentAt))
        await term.transaction((tx) => this.lifecycle.evict(tx, attempt));
  }
}
