import type { HealthState } from '../fleet/controllers/controller.entity';

// Decides, from missed polls, whether a controller is down and whether the fault is rather in our network. Times are monotonic.

export const DOWN_AFTER_REFUSED_MS = 3000;

/** An unbroken run of missed polls. */
export interface Silence {
  /** When the first of the missed polls was sent. */
  since: number;
  /** Since when the misses have shown, without a break, that the process which ran the builds is gone. */
  refusedSince: number | null;
  wasRefused: boolean;
  cause: string;
}

/** `starting` is Jenkins' page while it loads. A reload shows that page too, so it proves a new process only after a refusal. */
export type Miss = 'refused' | 'starting' | 'other';

export function silenceAfterMiss(earlier: Silence | null, askedAt: number, miss: Miss, cause: string): Silence {
  const wasRefused = miss === 'refused' || Boolean(earlier?.wasRefused);
  const gone = wasRefused && miss !== 'other';
  return {
    since: earlier?.since ?? askedAt,
    refusedSince: gone ? (earlier?.refusedSince ?? askedAt) : null,
    wasRefused,
    cause,
  };
}

/** A network that is coming back may refuse a connection too, so one refusal proves nothing. */
export const isProcessGone = ({ refusedSince }: Silence, now: number): boolean =>
  refusedSince !== null && now - refusedSince >= DOWN_AFTER_REFUSED_MS;

/**
 * `fleetSilentAt` is the last time at which most of the fleet was silent. Once that is over, the network is back, and a
 * controller that has yet to answer gets the full time again.
 */
export function verdictOn(
  silence: Silence,
  now: number,
  downAfterMs: number,
  fleetSilentAt: number,
): 'suspect' | 'down' {
  const since = fleetSilentAt < now ? Math.max(silence.since, fleetSilentAt) : silence.since;
  return isProcessGone(silence, now) || now - since >= downAfterMs ? 'down' : 'suspect';
}

export interface HealthSummary {
  state: HealthState;
  /** The reruns of its builds are suspended. */
  rerunsSuspended: boolean;
  silence: Silence | null;
}

/** Whether so many controllers fell silent since `from` that the fault is more likely in our own network. */
export function shouldSuspendReruns(fleet: HealthSummary[], from = -Infinity): boolean {
  // A controller that went down by itself earlier says nothing about the network.
  const counted = fleet.filter(({ state, rerunsSuspended }) => state !== 'down' || rerunsSuspended);
  const silent = counted.filter(({ silence, rerunsSuspended }) =>
    silence ? silence.refusedSince === null && silence.since >= from : rerunsSuspended,
  );
  return silent.length >= 3 && silent.length > counted.length / 2;
}
