import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { isDatabaseUnavailable } from '../database/database-errors';
import { NotLeader } from '../leadership/term';
import { Log } from '../logging/log';

/** Runs work that nobody awaits. Whatever a failure leaves undone, a sweep finds again. */
@Injectable()
export class Background implements OnModuleDestroy {
  stopping = false;

  constructor(private readonly log: Log) {}

  onModuleDestroy(): void {
    this.stopping = true;
  }

  /** Never rejects. */
  async run(name: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      // An outage and a change of leader are logged once, where they are noticed.
      if (this.stopping || error instanceof NotLeader || isDatabaseUnavailable(error)) return;
      this.log.error(`${name} failed`, error);
    }
  }
}
