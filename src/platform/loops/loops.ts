import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import { Background } from './background';
import { Database } from '../database/database';
import { Leadership } from '../leadership/leadership';
import { Log } from '../logging/log';
import { Loop } from './loop';
import { isRedisUnavailable } from '../redis/redis-connection';
import { Retries, type RetryOptions, type RetryServices } from './retries';
import { Settings } from '../config/settings';
import { NotLeader, type Term } from '../leadership/term';

type LoopOptions = RetryOptions & { everyMs: number };

/** Makes every background loop, and runs their sweeps. */
@Injectable()
export class Loops implements OnApplicationBootstrap {
  /** For the metrics and the alert. */
  readonly all: Retries[] = [];
  private readonly leaders: Retries[] = [];
  private readonly currentTerm: () => Term | undefined;
  private readonly services: RetryServices;
  private started = false;

  constructor(
    leadership: Leadership,
    background: Background,
    database: Database,
    settings: Settings,
    log: Log,
    private readonly scheduler: SchedulerRegistry,
  ) {
    const isOutage = (error: unknown) =>
      background.stopping || error instanceof NotLeader || database.isOutage(error) || isRedisUnavailable(error);
    this.services = { background, log, isOutage, giveUpAfterMs: settings.env.JSCHED_GIVE_UP_AFTER_MS };
    this.currentTerm = leadership.perTerm((term) => {
      term.onEnd(() => this.leaders.forEach((retries) => retries.clear()));
      // By then every service has made what it keeps for the term.
      setImmediate(() => this.leaders.forEach((loop) => loop instanceof Loop && loop.wake()));
      return term;
    });
  }

  onApplicationBootstrap(): void {
    this.started = true;
  }

  onEveryInstance(options: LoopOptions, run: () => Promise<unknown> | undefined): Loop {
    const loop = new Loop(options, this.services, run);
    // Not by the wall clock, which would stall the sweeps when it is set back.
    this.scheduler.addInterval(options.name, setInterval(() => this.started && loop.wake(), options.everyMs).unref());
    this.all.push(loop);
    return loop;
  }

  /** It runs as a term begins, and no more once the term is being handed over. */
  onLeader(options: LoopOptions, run: (term: Term) => Promise<unknown> | undefined): Loop {
    const loop = this.onEveryInstance(options, () => {
      const term = this.currentTerm();
      return term?.working ? run(term) : undefined;
    });
    this.leaders.push(loop);
    return loop;
  }

  /** For the leader's work on items that no sweep of its own drives, such as what follows each poll. */
  retriesOnLeader(options: RetryOptions): Retries {
    const retries = new Retries(options, this.services);
    this.all.push(retries);
    this.leaders.push(retries);
    return retries;
  }
}
