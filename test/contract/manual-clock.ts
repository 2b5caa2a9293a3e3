import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../src/devtools/simulator';

/** Time that passes only when a test says so, which makes every state of the simulator reachable without a race. */
export class ManualClock implements Clock {
  private time = Date.UTC(2026, 5, 15, 12, 0, 0);
  private timers: { at: number; action: () => void }[] = [];

  now() {
    return this.time;
  }

  after(ms: number, action: () => void) {
    const timer = { at: this.time + Math.max(0, ms), action };
    this.timers.splice(this.timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      this.timers = this.timers.filter((each) => each !== timer);
    };
  }

  /** Fires the next timer and returns true, unless it is due after the deadline. */
  async step(deadline: number) {
    const [timer] = this.timers;
    if (!timer || timer.at > deadline) return false;
    this.timers.shift();
    this.time = timer.at;
    timer.action();
    await setImmediate();
    return true;
  }

  async advance(ms: number) {
    const deadline = this.time + ms;
    while (await this.step(deadline));
    this.time = deadline;
  }
}
