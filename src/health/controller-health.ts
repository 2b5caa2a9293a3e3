import type { Controller } from '../fleet/controllers/controller.entity';
import type { ObservedFields } from '../fleet/controllers/controllers.repository';
import { KeyedMutex } from '../platform/util/keyed-mutex';
import { ControllerPoller } from './controller-poller';
import { pollIntervalMs } from './poll-pace';
import { type HealthSummary, isProcessGone, shouldSuspendReruns, verdictOn } from './verdict';

/** What the leader keeps in memory about one controller's health. Times are monotonic. */
export class ControllerHealth {
  readonly poller: ControllerPoller;
  /** How many controllers builds wait for, if this is one of them. Otherwise 0. */
  wanted = 0;
  /** Whether anything ran there at the last poll. */
  busy = true;
  /** Set while the controller is being admitted, and while a verdict is being stored. */
  admitting = false;
  judging = false;
  quietingDown = false;
  quietDownReadAt = -Infinity;
  pluginsReadAt = -Infinity;
  /** The Jenkins session whose plugins were read last. */
  pluginsSession: string | null = null;
  /** When the controller went down, or restarted too quickly to be seen as down. */
  outageTimes: number[] = [];
  /** The Jenkins session that was last considered for `outageTimes`, so that a restart counts once. */
  countedSession?: string;
  /** When the hook last pushed any event, and when it last pushed the end of an execution. */
  pushedAt = -Infinity;
  endPushedAt = -Infinity;
  /** The hook has announced the shutdown of this Jenkins session, which is believed until then. */
  shutdown?: { session: string; until: number };
  /** Changes of the stored row go one at a time. */
  readonly writes = new KeyedMutex();

  constructor(
    public controller: Controller,
    private readonly downAfterMs: number,
  ) {
    this.poller = new ControllerPoller(downAfterMs);
  }

  get summary(): HealthSummary {
    const { silence } = this.poller;
    if (this.isSilenceExplained) return { state: 'down', rerunsSuspended: false, silence };
    return { state: this.controller.state, rerunsSuspended: this.controller.rerunsSuspended, silence };
  }

  /** The controller's pod is gone, or an operation is restarting it, so its silence says nothing about the network. */
  private get isSilenceExplained(): boolean {
    return this.controller.gone !== null || (this.controller.maintenance !== null && this.poller.sawStarting);
  }

  isPollDue(now: number): boolean {
    const intervalMs = pollIntervalMs({
      state: this.controller.state,
      busy: this.busy || this.controller.maintenance !== null,
      wanted: this.wanted,
      sincePushMs: now - this.pushedAt,
    });
    return this.poller.isDue(now, intervalMs);
  }

  /** Null while the controller answers. `fleetSilentAt` is the last time at which most of the fleet was silent. */
  verdict(now: number, fleet: HealthSummary[], fleetSilentAt: number): ObservedFields | null {
    const { controller, downAfterMs } = this;
    const { silence } = this.poller;
    if (controller.gone) return { state: 'down', rerunsSuspended: false, problem: controller.gone };
    if (!silence) return null;
    const wasDown = controller.state === 'down';
    const state = wasDown ? 'down' : verdictOn(silence, now, downAfterMs, fleetSilentAt);
    // When the network returns, the last controller to answer gets the full time allowed for silence.
    const graceIsOver = now - fleetSilentAt >= downAfterMs;
    // Controllers that fell silent well before this one did not fall silent together with it.
    const isSilentWithFleet = () =>
      wasDown ? controller.rerunsSuspended && !graceIsOver : shouldSuspendReruns(fleet, silence.since - downAfterMs);
    const rerunsSuspended =
      state === 'down' && !isProcessGone(silence, now) && !this.isSilenceExplained && isSilentWithFleet();
    return { state, rerunsSuspended, problem: silence.cause };
  }
}
