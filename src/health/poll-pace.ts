import type { HealthState } from '../fleet/controllers/controller.entity';

// How often a controller is polled. Times are monotonic.

/** The time between the regular rounds, which `FleetPoller` runs by cron. */
export const ROUND_MS = 1000;
export const BUSY_INTERVAL_MS = ROUND_MS;
const IDLE_INTERVAL_MS = 5 * ROUND_MS;
const SUSPECT_INTERVAL_MS = 250;
const FAST = { leastMs: 250, pollsPerSecond: 100 };
/** A regular poll may be this late, or the rounds' jitter would send many a whole round early. */
const LATE_BY_MS = 25;
/** The answers of two rounds may be this much less than a round apart. */
const JITTER_MS = 100;
/** A hook that has been silent for this long may be gone. */
const HOOK_TRUSTED_MS = 600_000;

export const isHookTrusted = (sincePushMs: number): boolean => sincePushMs < HOOK_TRUSTED_MS;

/** How often controllers that builds wait for are polled. Many of them share a budget, as a poll costs the leader time. */
export const fastIntervalMs = (controllers: number): number =>
  Math.min(Math.max(FAST.leastMs, (1000 * controllers) / FAST.pollsPerSecond), BUSY_INTERVAL_MS);

export interface PaceInputs {
  state: HealthState;
  busy: boolean;
  /** How many controllers builds wait for, if this is one of them. Otherwise 0. */
  wanted: number;
  sincePushMs?: number;
}

export function pollIntervalMs({ state, busy, wanted, sincePushMs = Infinity }: PaceInputs): number {
  if (state !== 'up') return state === 'suspect' ? SUSPECT_INTERVAL_MS : ROUND_MS;
  if (!busy) return IDLE_INTERVAL_MS;
  return wanted > 0 && !isHookTrusted(sincePushMs) ? fastIntervalMs(wanted) : BUSY_INTERVAL_MS;
}

/**
 * Whether the pace calls for another poll. A pace of a round or slower is kept by the rounds alone: the poll falls due in the
 * last round before its interval is over, so waiting for a round never makes it late. `roundAt` is when the latest round ran.
 */
export function isPollDue(lastPollAt: number, intervalMs: number, now: number, roundAt: number): boolean {
  const dueAt = lastPollAt + intervalMs;
  return intervalMs < ROUND_MS ? dueAt <= now : dueAt <= roundAt + ROUND_MS - LATE_BY_MS;
}

/** For work that follows polls and has an interval of its own. Compared exactly, one second would skip every other round. */
export const isIntervalOver = (elapsedMs: number, intervalMs: number): boolean => elapsedMs >= intervalMs - JITTER_MS;
