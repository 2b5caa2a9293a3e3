import { Retries, type RetryOptions, type RetryServices, WHOLE_RUN } from './retries';

/** Work that runs at each sweep and each wake-up, one run at a time. Its items fail one by one, as `Retries` has it. */
export class Loop extends Retries {
  /** Resolves when no run is under way. */
  idle = Promise.resolve();
  private running = false;
  private woken = false;
  private timer?: NodeJS.Timeout;

  constructor(
    options: RetryOptions,
    services: RetryServices,
    private readonly run: () => Promise<unknown> | undefined,
  ) {
    super(options, services);
  }

  /** Runs it now or, if it is running, once more afterwards. */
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
    const { background } = this.services;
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
