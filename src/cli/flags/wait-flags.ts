import { setTimeout as delay } from 'node:timers/promises';
import { EXIT } from '../failure';
import type { Output } from '../terminal/output';
import { type Flags, seconds } from './flags';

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

/** Has Ctrl-C end the waiting alone, with `farewell`. Returns how to ask for the seconds that are left. */
export function startWaiting(output: Output, { timeout = Infinity }: WaitOptions, farewell: string): () => number {
  const deadline = performance.now() + timeout * 1000;
  process.once('SIGINT', () => {
    output.note(farewell);
    process.exit(EXIT.interrupted);
  });
  return () => Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
}

const PAUSE_MS = { first: 100, longest: 1000 };

/**
 * A round for each look at something that takes time. It gives the seconds for which that look may ride out an outage.
 * The rounds end when `--timeout` has passed.
 */
export async function* pollingRounds(output: Output, patience: WaitOptions, farewell: string): AsyncGenerator<number> {
  const secondsLeft = startWaiting(output, patience, farewell);
  for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest)) {
    yield Math.min(patience.retryFor, secondsLeft());
    if (secondsLeft() === 0) return;
    await delay(pauseMs);
  }
}
