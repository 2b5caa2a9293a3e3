import { setTimeout as delay } from 'node:timers/promises';
import { EXIT } from '../../platform/commands/failure';
import type { Output } from '../terminal/output';
import { type Flags, seconds } from './flags';

/* The flags and the polling loop of commands that wait for something. */

export interface WaitOptions {
  timeout?: number;
  retryFor: number;
}

/** `subject` is what is waited for, as "the build". */
export const waitFlags = (subject: string): Flags => ({
  '--timeout <duration>': { about: `stop waiting after this long; ${subject} goes on`, parse: seconds },
  '--retry-for <duration>': {
    about: 'how long to keep trying while the scheduler is away, busy or full, in seconds or as 5m',
    parse: seconds,
    initial: 120,
  },
});

/**
 * Makes Ctrl-C print `interruptNote` and end only the waiting. Returns a function that gives the seconds left until
 * `--timeout`.
 */
export function startWaiting(output: Output, { timeout = Infinity }: WaitOptions, interruptNote: string): () => number {
  const deadline = performance.now() + timeout * 1000;
  process.once('SIGINT', () => {
    output.note(interruptNote);
    process.exit(EXIT.interrupted);
  });
  return () => Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
}

const PAUSE_MS = { first: 100, longest: 1000 };

/**
 * Yields once for each poll, with growing pauses, until `--timeout` has passed. The value is for how many seconds that
 * poll may be retried.
 */
export async function* pollingRounds(
  output: Output,
  options: WaitOptions,
  interruptNote: string,
): AsyncGenerator<number> {
  const secondsLeft = startWaiting(output, options, interruptNote);
  for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest)) {
    yield Math.min(options.retryFor, secondsLeft());
    if (secondsLeft() === 0) return;
    await delay(pauseMs);
  }
}
