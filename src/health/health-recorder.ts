import { Injectable } from '@nestjs/common';
import { EventCenter } from '../events/event-center';
import type { ObservedFields } from '../fleet/controllers/controllers.repository';
import { FleetService } from '../fleet/controllers/fleet.service';
import { Clock } from '../platform/database/clock';
import type { Term } from '../platform/leadership/term';
import { Log } from '../platform/logging/log';
import type { ControllerHealth } from './controller-health';

/** Stores what the polls show about a controller, and announces when it goes down. */
@Injectable()
export class HealthRecorder {
  constructor(
    private readonly fleet: FleetService,
    private readonly events: EventCenter,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Waits for the controller's earlier changes, and then stores nothing unless `isStillTrue`. */
  record(term: Term, health: ControllerHealth, observed: ObservedFields, isStillTrue = () => true): Promise<void> {
    return health.writes.run('', async () => {
      const old = await this.fleet.get(health.controller.id);
      if (old?.revision !== health.controller.revision || !isStillTrue()) return;
      const { state, problem } = observed;
      // A controller whose pod is gone stays down, whatever it answers.
      if (old.gone && state && problem !== old.gone) return;
      const wentDown = state === 'down' && old.state !== 'down';
      await this.fleet.recordObserved(term, old, { ...observed, ...(wentDown && { downSince: this.clock.now() }) });
      health.controller = (await this.fleet.get(old.id)) ?? old;
      if (state && state !== old.state) {
        const about = { controller: old.name, cause: problem ?? undefined };
        this.log[state === 'up' ? 'info' : 'warn'](`a controller is ${state}`, about);
      }
      if (!wentDown) return;
      if (!observed.rerunsSuspended) health.outageTimes.push(performance.now());
      this.events.emit('controller.down', { controllerId: old.id });
      this.fleet.client(old).pendingRequests.abandonReads();
    });
  }
}
