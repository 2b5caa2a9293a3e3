import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { Background } from '../../platform/loops/background';
import { Database } from '../../platform/database/database';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';

/**
 * Triggers that this process claimed and knows to have started nothing. That stays true whoever leads, so it is stored
 * outside any term, as soon as the database allows.
 */
@Injectable()
export class UnsentTriggers implements BeforeApplicationShutdown {
  private readonly claims = new Map<number, { attempt: Attempt; sentAt: Date; reason: string }>();
  private readonly loop: Loop;

  constructor(
    private readonly database: Database,
    private readonly buildLifecycle: BuildLifecycle,
    private readonly background: Background,
    loops: Loops,
  ) {
    this.loop = loops.onEveryInstance({ name: 'storing unsent triggers', item: 'build', everyMs: 250 }, () =>
      this.store(),
    );
  }

  get attemptIds(): number[] {
    return [...this.claims.keys()];
  }

  add(attempt: Attempt, sentAt: Date, reason: string): void {
    this.claims.set(attempt.id, { attempt, sentAt, reason });
  }

  /** No other instance knows, and would end a `never` build as lost. */
  beforeApplicationShutdown(): Promise<void> {
    this.loop.clear();
    return this.background.run('storing unsent triggers', () => this.store());
  }

  private async store(): Promise<void> {
    for (const [id, { attempt, sentAt, reason }] of this.claims) {
      // Without its claim the attempt is followed like any other, and ends as `error` if that fails too.
      const giveUp = async () => this.claims.delete(id);
      await this.loop.attempt({ id: attempt.buildId, giveUp }, async () => {
        await this.database.transaction((tx) => this.buildLifecycle.closeUnsentTrigger(tx, attempt, sentAt, reason));
        this.claims.delete(id);
      });
    }
  }
}
