import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { Database } from '../../platform/database/database';
import { Background } from '../../platform/loops/background';
import type { Loop } from '../../platform/loops/loop';
import { Loops } from '../../platform/loops/loops';

/**
 * Closes the attempts whose trigger this process claimed, and knows to have started nothing. That stays true whoever
 * leads, so it is stored outside any term, as soon as the database allows.
 */
@Injectable()
export class UnsentTriggers implements BeforeApplicationShutdown {
  private readonly claims = new Map<number, { attempt: Attempt; sentAt: Date; reason: string }>();
  private readonly loop: Loop;

  constructor(
    private readonly database: Database,
    private readonly lifecycle: BuildLifecycle,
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

  /** No other instance knows of these triggers, so the next leader would end an `onLoss: never` build as lost. */
  beforeApplicationShutdown(): Promise<void> {
    this.loop.clear();
    return this.background.run('storing unsent triggers', () => this.store());
  }

  private async store(): Promise<void> {
    for (const [id, { attempt, sentAt, reason }] of this.claims) {
      // Without its claim the attempt is followed like any other, and ends as `error` if that fails too.
      const giveUp = async () => this.claims.delete(id);
      await this.loop.attempt({ id: attempt.buildId, giveUp }, async () => {
        await this.database.transaction((tx) => this.lifecycle.closeUnsentTrigger(tx, attempt, sentAt, reason));
        this.claims.delete(id);
      });
    }
  }
}
