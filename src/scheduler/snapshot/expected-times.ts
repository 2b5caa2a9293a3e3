// When running builds should end, by the mean duration of their jobs.
import { freeSlotsOf, type PlacementTarget } from './placement-target';
import type { RunningAttempt } from './slot-usage';

/** How long a build takes its slot beyond its own duration: for its trigger, and until its end is noticed. */
export const OVERHEAD_MS = 200;
const FIRST_GUESS_MS = 60_000;

export interface ExpectedTime {
  at: number;
  /** The job's history doesn't support the time. */
  guessed: boolean;
}

/**
 * When the attempt should free its slots. A late attempt is given another tenth of the usual time, and a very late
 * attempt as long again as it has run.
 */
export function expectedEnd(
  { placedAt, meanMs }: Pick<RunningAttempt, 'placedAt' | 'meanMs'>,
  now: number,
): ExpectedTime {
  const elapsed = now - placedAt;
  if (meanMs === null) return { at: now + Math.max(elapsed, FIRST_GUESS_MS), guessed: true };
  const usual = meanMs + OVERHEAD_MS;
  if (elapsed < usual) return { at: placedAt + usual, guessed: false };
  const guessed = elapsed > 2 * usual + 1000;
  return { at: now + Math.ceil(guessed ? elapsed : usual / 10), guessed };
}

/** When the controller should have that many slots free, if it takes no more builds. */
export function expectedFreeSlots(target: PlacementTarget, slots: number, now: number): ExpectedTime {
  const ends = target.running.map((it) => ({ ...expectedEnd(it, now), slots: it.slots })).sort((a, b) => a.at - b.at);
  let expected = { at: now, guessed: false };
  let free = freeSlotsOf(target);
  for (const end of ends) {
    if (free >= slots) break;
    free += end.slots;
    expected = { at: end.at, guessed: expected.guessed || end.guessed };
  }
  return free >= slots ? expected : { at: Infinity, guessed: true };
}
