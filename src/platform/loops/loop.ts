import type { Log } from '../logging/log';
import type { Background } from './background';
import type { FailurePolicy } from './failure-policy';
import { Retries, type RetryOptions, WHOLE_RUN } from './retries';

/** Work that runs at each sweep and each wake-up, one run at a time. `Retries` sets a failing item aside. */
export class Loop extends Retries {
  /** Resolves when no run is under way. */
  idle = Promise.resolve();
  private running = false;
  private woken = false;
  private timer?: NodeJS.Timeout;

  constructor(
    options: RetryOptions,
    policy: FailurePolicy,
    background: Background,
    log: Log,
    private readonly run: () => Promise<unknown> | undefined,
  ) {
    super(options, policy, background, log);
  }

  /** Runs the work now or, if a run is under way, once more afterwards. */
  readonly wake = (): void => {
    this.woken = true;
    if (!this.running) this.idle = this.drain();
  };

  /** For something that is due before the next sweep. Replaces the last such call. */
  wakeIn(ms: number): void {
    clearTimeout(this.timer);
    if (ms <= 0) this.wake();
    else if (ms < (this.options.everyMs ?? Infinity)) this.timer = setTimeout(this.wake, ms).unref();
  }

  private async drain(): Promise<void> {
    const { background } = this;
    this.running = true;
    while (this.woken && !background.stopping) {
      this.woken = false;
      await background.run(this.options.name, async () => {
        try {
          await this.run();
          this.succeeded(WHOLE_RUN);
        } catch (error) {
          this.failed({ id: WHOLE_RUN }, error);
        }
      });
    }
    this.running = false;
  }
}
