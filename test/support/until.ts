import { until as untilWithin } from '../../rig/wait.mjs';

/** How long a test waits for a condition, unless it says otherwise. */
export const patience = { ms: 30_000 };

export const until = (check: () => unknown, timeoutMs = patience.ms, pauseMs?: number) =>
  untilWithin(check, timeoutMs, pauseMs);

/** Repeats `assertion` until it passes. */
export const eventually = (assertion: () => unknown) => until(async () => (await assertion(), true));
