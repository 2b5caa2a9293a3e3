import { setTimeout as delay } from 'node:timers/promises';

/** Repeats `check` until it neither throws nor gives false, null or undefined. A long wait asks less often, to spare the CPU. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<NonNullable<T>> {
  const timedOut = new Error(`never came true: ${check.toString()}`);
  const began = performance.now();
  const waited = () => performance.now() - began;
  for (; ; await delay(Math.min(25 + waited() / 8, 150))) {
    try {
      const value = await check();
      if (value !== false && value !== null && value !== undefined) return value;
      throw timedOut;
    } catch (error) {
      if (waited() > timeoutMs) throw error;
    }
  }
}

/** Repeats `assertion` until it passes. */
export const eventually = (assertion: () => unknown) => until(async () => (await assertion(), true));
