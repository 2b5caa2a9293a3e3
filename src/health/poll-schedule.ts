import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { Leadership } from '../platform/leadership/leadership';
import { PerTerm } from '../platform/leadership/per-term';
import type { Term } from '../platform/leadership/term';
import type { ControllerHealth } from './controller-health';
import { BUSY_INTERVAL_MS, isHookTrusted } from './poll-pace';

/** The controllers that one term polls. */
export interface PolledFleet {
  controllers: Map<number, ControllerHealth>;
  /** The ids of the controllers whose slots builds wait for. */
  wanted: ReadonlySet<number>;
}

/** Where other modules ask for a controller to be polled sooner than its regular pace. `FleetPoller` sends the polls. */
@Injectable()
export class PollSchedule {
  private readonly fleets = new PerTerm<PolledFleet>(() => ({ controllers: new Map(), wanted: new Set() }));

  constructor(
    private readonly leadership: Leadership,
    events: EventCenter,
  ) {
    for (const name of ['controller.registered', 'build.stopping'] as const)
      events.on(name, ({ controllerId }) => this.pollSoon(controllerId));
  }

  of(term: Term): PolledFleet {
    return this.fleets.of(term);
  }

  /** For when something is about to change on the controller. */
  pollSoon(controllerId: number, inMs = 0): void {
    this.current?.controllers.get(controllerId)?.poller.pollSoon(inMs);
  }

  /** A trigger left for the controller after `sentAt` (monotonic), and its execution should begin within `inMs`. */
  expectStart(controllerId: number, sentAt: number, inMs: number): void {
    const health = this.current?.controllers.get(controllerId);
    if (!health) return;
    // A hook will push the start, unless it has pushed an end since the trigger, which may have been this execution's.
    const willBePushed = isHookTrusted(performance.now() - health.pushedAt) && health.endPushedAt < sentAt;
    health.poller.pollSoon(willBePushed ? BUSY_INTERVAL_MS : inMs);
  }

  /** Builds wait for the slots of these controllers, so they are polled more often. Replaces the last such call. */
  pollFaster(controllerIds: ReadonlySet<number>): void {
    const fleet = this.current;
    if (fleet) fleet.wanted = controllerIds;
  }

  private get current(): PolledFleet | undefined {
    const term = this.leadership.currentTerm;
    return term && this.of(term);
  }
}
