import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Cron, CronExpression, SchedulerRegistry } from '@nestjs/schedule';
import { Leadership } from '../leadership/leadership';
import type { Term } from '../leadership/term';
import { Log } from '../logging/log';
import { Background } from './background';
import { FailurePolicy } from './failure-policy';
import { Loop } from './loop';
import { Retries, type RetryOptions } from './retries';

type LoopOptions = RetryOptions & { everyMs: number };

/** The time between two ticks of the cron job. */
const TICK_MS = 1000;

/** For every cron job. It ignores daylight saving, and starts only after `Loops` has prepared it. */
export const CRON_OPTIONS = { utcOffset: 0, initialDelay: 1 };

/** Makes every background loop, and runs their periodic sweeps. */
@Injectable()
export class Loops implements OnApplicationBootstrap {
  /** For the metrics and the alert. */
  readonly all: Retries[] = [];
  private readonly onLeaderOnly: Retries[] = [];
  /** `dueAt` is on the monotonic clock. */
  private readonly sweeps: { loop: Loop; everyMs: number; dueAt: number }[] = [];
  private started = false;

  constructor(
    private readonly leadership: Leadership,
    private readonly policy: FailurePolicy,
    private readonly background: Background,
    private readonly log: Log,
    private readonly scheduler: SchedulerRegistry,
  ) {
    leadership.onTermStart((term) => {
      term.onEnd(() => this.onLeaderOnly.forEach((retries) => retries.clear()));
      // Later, so that every other listener has heard of the term.
      setImmediate(() => this.onLeaderOnly.forEach((loop) => loop instanceof Loop && loop.wake()));
    });
  }

  onApplicationBootstrap(): void {
    this.started = true;
    // If the process stalls while a cron job works out its next tick, the job prints a line outside the log and skips a tick.
    for (const { cronTime } of this.scheduler.getCronJobs().values()) {
      const timeToNextTick = cronTime.getTimeout.bind(cronTime);
      cronTime.getTimeout = () => Math.max(0, timeToNextTick());
    }
  }

  /**
   * Wakes each loop whose sweep is due. A wall clock that is set back delays a cron job by up to its period. So there is one
   * job, which runs every second, and the longer periods are counted on the monotonic clock.
   */
  @Cron(CronExpression.EVERY_SECOND, { name: 'sweeps', ...CRON_OPTIONS })
  sweep(): void {
    const now = performance.now();
    for (const sweep of this.sweeps) {
      if (sweep.dueAt > now + TICK_MS / 2 && sweep.everyMs > TICK_MS) continue;
      sweep.dueAt = now + sweep.everyMs;
      sweep.loop.wake();
    }
  }

  onEveryInstance(options: LoopOptions, run: () => Promise<unknown> | undefined): Loop {
    const { name, everyMs } = options;
    const loop = new Loop(options, this.policy, this.background, this.log, run);
    if (everyMs >= TICK_MS) this.sweeps.push({ loop, everyMs, dueAt: performance.now() + everyMs });
    // Cron has no period below a second.
    else this.scheduler.addInterval(name, setInterval(() => this.started && loop.wake(), everyMs).unref());
    this.all.push(loop);
    return loop;
  }

  /** The loop also runs as a term begins, and no more once the term is being handed over. */
  onLeader(options: LoopOptions, run: (term: Term) => Promise<unknown> | undefined): Loop {
    const loop = this.onEveryInstance(options, () => {
      const term = this.leadership.currentTerm;
      return term?.working ? run(term) : undefined;
    });
    this.onLeaderOnly.push(loop);
    return loop;
  }

  /** For the leader's work on items that no sweep of its own drives, such as what follows each poll. */
  retriesOnLeader(options: RetryOptions): Retries {
    const retries = new Retries(options, this.policy, this.background, this.log);
    this.all.push(retries);
    this.onLeaderOnly.push(retries);
    return retries;
  }
}
