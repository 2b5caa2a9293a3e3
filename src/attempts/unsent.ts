import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Lifecycle } from '../builds/lifecycle';
import type { Attempt } from '../builds/rows';
import { Background } from '../platform/background';
import { Database } from '../platform/database';

/**
 * Triggers that this process claimed and knows to have started nothing. That stays true whoever leads, so it is stored
 * outside any term, as soon as the database allows.
 */
@Injectable()
export class Unsent implements BeforeApplicationShutdown {
  private readonly claims = new Map<number, { attempt: Attempt; sentAt: Date; reason: string }>();
  private readonly nudge: () => void;

  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly background: Background,
  ) {
    this.nudge = background.loop('storing unsent triggers', () => this.store());
  }

  get attemptIds(): number[] {
    return [...this.claims.keys()];
  }

  add(attempt: Attempt, sentAt: Date, reason: string): void {
    this.claims.set(attempt.id, { attempt, sentAt, reason });
  }

  @Interval(250)
  sweep(): void {
    this.nudge();
  }

  /** No other instance knows, and would end a `never` build as lost. */
  beforeApplicationShutdown(): Promise<void> {
    return this.background.run('storing unsent triggers', () => this.store());
  }

  private async store(): Promise<void> {
    for (const [id, { attempt, sentAt, reason }] of this.claims) {
      await this.database.transaction((tx) => this.lifecycle.disclaimTrigger(tx, attempt, sentAt, reason));
      this.claims.delete(id);
    }
  }
}
