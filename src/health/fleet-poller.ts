import type { Events } from '../events/events';
import { ControllerHealth, type WatchTools } from './controller-health';
import { shouldSuspendReruns } from './verdict';

const TICK_MS = 25;

/** The whole fleet under watch, for one term. */
export class FleetPoller {
  wanted: ReadonlySet<number> = new Set();
  private readonly watches = new Map<number, ControllerHealth>();
  private silent = 0;
  private brakedAt = performance.now();

  constructor(private readonly tools: WatchTools) {
    const timer = setInterval(() => this.tick(), TICK_MS);
    tools.term.onEnd(() => clearInterval(timer));
  }

  lookSoon(controllerId: number, inMs: number): void {
    this.watches.get(controllerId)?.poller.pollSoon(inMs);
  }

  expectStart(controllerId: number, sentAt: number, inMs: number): void {
    this.watches.get(controllerId)?.expectStart(sentAt, inMs);
  }

  async hear(push: Events['controller.pushed']): Promise<void> {
    if (this.tools.term.closing) return;
    await this.watches.get(push.controllerId)?.hear(push);
  }

  async readFleet(): Promise<void> {
    const controllers = new Map((await this.tools.fleet.all()).map((controller) => [controller.id, controller]));
    for (const id of this.watches.keys()) if (!controllers.has(id)) this.watches.delete(id);
    for (const [id, controller] of controllers) {
      const watch = this.watches.get(id);
      if (watch?.controller.revision === controller.revision) watch.controller = controller;
      else this.watches.set(id, new ControllerHealth(controller, this.tools));
    }
  }

  private tick(): void {
    const { term } = this.tools;
    if (!term.working) return;
    const now = performance.now();
    const watches = [...this.watches.values()];
    for (const watch of watches) {
      watch.wanted = this.wanted.has(watch.controller.id) ? this.wanted.size : 0;
      watch.pollIfDue(now);
    }

    // The brake must know of the idle controllers too, before the first verdict falls.
    const silent = watches.filter(({ poller, controller }) => poller.silence && controller.state !== 'down').length;
    if (silent > this.silent) for (const { poller } of watches) poller.pollSoon(0);
    this.silent = silent;

    // Any build may have enrolled those that await approval, so they have no say.
    const fleet = watches.filter(({ controller }) => controller.approved).map(({ standing }) => standing);
    if (shouldSuspendReruns(fleet)) this.brakedAt = now;
    for (const watch of watches) watch.judge(now, fleet, this.brakedAt);
  }
}
