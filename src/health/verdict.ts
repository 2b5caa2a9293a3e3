import type { HealthState } from '../fleet/controllers/controller.entity';

export const DOWN_AFTER_REFUSED_MS = 3000;

/** A run of missed polls. Times are monotonic. */
export interface Silence {
  /** When the first of them was sent. */
  since: number;
  /** Since when the misses have shown, without a break, that the process which ran the builds is gone. */
  refusedSince: number | null;
  wasRefused: boolean;
  cause: string;
}

/** `starting` is Jenkins' page while it loads. A reload shows that too, so only after a refusal is it a new process. */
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
 * `brakedAt` is the last time at which the fleet's silence called for the brake. Once that is over, the network is
 * back, and a controller that has yet to answer gets the full time again.
 */
export function verdictOn(silence: Silence, now: number, downAfterMs: number, brakedAt: number): 'suspect' | 'down' {
  const since = brakedAt < now ? Math.max(silence.since, brakedAt) : silence.since;
  return isProcessGone(silence, now) || now - since >= downAfterMs ? 'down' : 'suspect';
}

export interface HealthSummary {
  state: HealthState;
  braked: boolean;
  silence: Silence | null;
}

/** Whether so many controllers fell silent since `from` that the fault is more likely in our own network. */
export function shouldSuspendReruns(fleet: HealthSummary[], from = -Infinity): boolean {
  // One that went down by itself earlier tells nothing either way.
  const counted = fleet.filter(({ state, braked }) => state !== 'down' || braked);
  const silent = counted.filter(({ silence, braked }) =>
    silence ? silence.refusedSince === null && silence.since >= from : braked,
  );
  return silent.length >= 3 && silent.length > counted.length / 2;
}

/** A hook that has been silent for this long may be gone. */
const PUSH_TRUSTED_MS = 600_000;
export const BUSY_INTERVAL_MS = 1000;
const IDLE_INTERVAL_MS = 5000;
const HURRIED = { leastMs: 250, perSecond: 100 };

export const isHookTrusted = (sincePushMs: number): boolean => sincePushMs < PUSH_TRUSTED_MS;

/** How often controllers that builds wait for are polled. Many of them share a budget, as a poll costs the leader time. */
export const fastIntervalMs = (controllers: number): number =>
  Math.min(Math.max(HURRIED.leastMs, (1000 * controllers) / HURRIED.perSecond), BUSY_INTERVAL_MS);

export interface PaceInputs {
  state: HealthState;
  busy: boolean;
  /** How many controllers builds wait for, if this is one of them. Otherwise 0. */
  wanted: number;
  sincePushMs?: number;
}

export function pollIntervalMs({ state, busy, wanted, sincePushMs = Infinity }: PaceInputs): number {
  if (state !== 'up') return state === 'suspect' ? 250 : 1000;
  if (!busy) return IDLE_INTERVAL_MS;
  return wanted > 0 && !isHookTrusted(sincePushMs) ? fastIntervalMs(wanted) : BUSY_INTERVAL_MS;
}

/** Idle controllers are polled on whole seconds, so that their polls share a query and the process sleeps in between. */
export function nextPollAt(lastAt: number, intervalMs: number): number {
  const at = lastAt + intervalMs;
  return intervalMs === IDLE_INTERVAL_MS ? Math.floor(at / 1000) * 1000 : at;
}
