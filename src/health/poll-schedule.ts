import { Injectable, Optional } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import { BackoffsService } from '../fleet/controllers/backoffs.service';
import type { Controller } from '../fleet/controllers/controller.entity';
import { FleetService } from '../fleet/controllers/fleet.service';
import { Settings } from '../platform/config/settings';
import { Clock } from '../platform/database/clock';
import { Leadership } from '../platform/leadership/leadership';
import { Log } from '../platform/logging/log';
import { Background } from '../platform/loops/background';
import { Loops } from '../platform/loops/loops';
import { ControllerAdmissionCheck } from './controller-admission-check';
import { FleetPoller } from './fleet-poller';
import type { PollObserver } from './poll-observer';

/** Polls the controllers while this instance leads. */
@Injectable()
export class PollSchedule {
  private readonly watches: () => FleetPoller | undefined;
  private observer: PollObserver = () => Promise.reject(new Error('nothing observes the controllers'));
  private admission: (controller: Controller) => Promise<void> = () => Promise.resolve();

  constructor(
    leadership: Leadership,
    loops: Loops,
    fleet: FleetService,
    backoffsService: BackoffsService,
    events: EventCenter,
    background: Background,
    settings: Settings,
    clock: Clock,
    log: Log,
    @Optional() check?: ControllerAdmissionCheck,
  ) {
    const polls = loops.retriesOnLeader({ name: 'polling controllers', item: 'controller' });
    this.watches = leadership.perTerm(
      (term) =>
        new FleetPoller({
          term,
          fleet,
          holds: backoffsService,
          events,
          background,
          polls,
          settings,
          clock,
          log,
          observer: (look) => this.observer(look),
          admission: (controller) => check?.beforeAdmitting(term, controller) ?? this.admission(controller),
        }),
    );
    const reading = loops.onLeader({ name: 'reading the fleet', everyMs: 1000 }, () => this.watches()?.readFleet());
    events.on('controller.changed', reading.wake);
    events.on('controller.pushed', (push) => this.watches()?.hear(push));
    for (const name of ['controller.registered', 'build.stopping'] as const)
      events.on(name, ({ controllerId }) => this.pollSoon(controllerId));
  }

  reportTo(observer: PollObserver): void {
    this.observer = observer;
  }

  /** A controller that joins or returns gets no work until `step` has been done there. */
  beforeAdmitting(step: (controller: Controller) => Promise<void>): void {
    this.admission = step;
  }

  /** Something is about to change there. */
  pollSoon(controllerId: number, inMs = 0): void {
    this.watches()?.lookSoon(controllerId, inMs);
  }

  /** A trigger left for it after `sentAt` (monotonic), whose execution should begin within `inMs`. */
  expectStart(controllerId: number, sentAt: number, inMs: number): void {
    this.watches()?.expectStart(controllerId, sentAt, inMs);
  }

  /** Builds wait for the slots of these controllers, so they are polled more often. */
  pollFaster(controllerIds: ReadonlySet<number>): void {
    const watches = this.watches();
    if (watches) watches.wanted = controllerIds;
  }
}
