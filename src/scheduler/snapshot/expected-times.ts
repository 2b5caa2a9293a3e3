import { freeSlotsOf, type PlacementTarget, type RunningAttempt } from './placement-target';

/** What a build holds its slot for beyond its own duration: its trigger, and noticing its end. */
export const OVERHEAD_MS = 200;
const FIRST_GUESS_MS = 60_000;

export interface ExpectedTime {
  at: number;
  /** Nothing that the job has done supports it. */
  guessed: boolean;
}

/** When the occupant should free its slots. One that is late is given a tenth more, and one far too late as long again. */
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

/** When the seat should have that many slots free, if it takes nothing more. */
export function expectedFreeSlots(target: PlacementTarget, slots: number, now: number): ExpectedTime {
  const ends = target.running.map((it) => ({ ...expectedEnd(it, now), slots: it.slots })).sort((a, b) => a.at - b.at);
  let room = { at: now, guessed: false };
  let free = freeSlotsOf(target);
  for (const end of ends) {
    if (free >= slots) break;
    free += end.slots;
    room = { at: end.at, guessed: room.guessed || end.guessed };
  }
  return free >= slots ? room : { at: Infinity, guessed: true };
}
