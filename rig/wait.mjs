import { setTimeout as delay } from 'node:timers/promises';

export { delay };

/** Repeats `probe` until it gives something, and returns that; or nothing when the time is up. A throw counts as "not yet". */
export async function within(timeoutMs, probe, pauseMs = 50) {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await delay(pauseMs)) {
    const value = await Promise.resolve()
      .then(probe)
      .catch(() => undefined);
    if (value) return value;
  }
  return undefined;
}

/** For what must happen if the run is to go on. */
export async function until(what, probe, pauseMs) {
  const value = await within(60_000, probe, pauseMs);
  if (!value) throw new Error(`waited a minute for ${what}`);
  return value;
}
