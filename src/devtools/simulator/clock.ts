export type Cancel = () => void;

/** The simulator's source of time, which a test can replace. */
export interface Clock {
  now(): number;
  after(ms: number, action: () => void): Cancel;
}

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    if (ms <= 0) {
      const immediate = setImmediate(action);
      return () => clearImmediate(immediate);
    }
    const timeout = setTimeout(action, Math.min(ms, LONGEST_TIMEOUT_MS));
    return () => clearTimeout(timeout);
  },
};

/** The timers of one simulated process. After `end` none of them fires, so all work that awaits one stops for good. */
export class Lifetime implements Clock {
  alive = true;
  private readonly timers = new Set<Cancel>();

  constructor(private readonly clock: Clock) {}

  now(): number {
    return this.clock.now();
  }

  after(ms: number, action: () => void): Cancel {
    if (!this.alive) return () => undefined;
    const cancel = this.clock.after(ms, () => {
      this.timers.delete(cancel);
      action();
    });
    this.timers.add(cancel);
    return () => {
      this.timers.delete(cancel);
      cancel();
    };
  }

  /** Waits 1 ms, which lets a client now and then catch Jenkins' short-lived states. */
  moment(): Promise<void> {
    return new Promise((resolve) => this.after(1, resolve));
  }

  end(): void {
    this.alive = false;
    for (const cancel of this.timers) cancel();
    this.timers.clear();
  }
}
