import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings';
import { Database } from '../database/database';
import { NotLeader } from '../leadership/term';
import { isRedisUnavailable } from '../redis/redis-connection';
import { Background } from './background';

/** Which failures count against an item of background work, and for how long a failing item is tried. */
@Injectable()
export class FailurePolicy {
  readonly giveUpAfterMs: number;

  constructor(
    settings: Settings,
    private readonly background: Background,
    private readonly database: Database,
  ) {
    this.giveUpAfterMs = settings.env.JSCHED_GIVE_UP_AFTER_MS;
  }

  /** Whether all work fails like this just now, as when a store is unavailable. That is no item's fault. */
  isOutage(error: unknown): boolean {
    return (
      this.background.stopping ||
      error instanceof NotLeader ||
      this.database.isOutage(error) ||
      isRedisUnavailable(error)
    );
  }
}
