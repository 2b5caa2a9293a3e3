import { setTimeout as delay } from 'node:timers/promises';

export { delay };

/**
 * Repeats `check` until it neither throws nor gives false, null or undefined, and returns its value. When the time is up
 * it throws what `check` last threw. Without `pauseMs`, a long wait checks less often, to spare the CPU.
 */
export async function until(check, timeoutMs = 30_000, pauseMs) {
  const timedOut = new Error(`never came true: ${check.toString()}`);
  const began = performance.now();
  const waited = () => performance.now() - began;
  for (; ; await delay(pauseMs ?? Math.min(25 + waited() / 8, 150))) {
    try {
      const value = await check();
      if (value !== false && value !== null && value !== undefined) return value;
      throw timedOut;
    } catch (error) {
      if (waited() > timeoutMs) throw error;
    }
  }
}

/** As `until`, but gives undefined when the time is up. */
export const within = (timeoutMs, check, pauseMs = 50) => until(check, timeoutMs, pauseMs).catch(() => undefined);

/** As `until`, for a minute, with an error that says `what` did not happen. */
export const waitFor = (what, check, pauseMs = 50) =>
  until(check, 60_000, pauseMs).catch((cause) => {
    throw new Error(`waited a minute for ${what}`, { cause });
  });
