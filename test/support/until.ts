import { until as untilWithin } from '../../rig/wait.mjs';

/** How long a test waits for a condition, unless it says otherwise. */
export const patience = { ms: 30_000 };

export const until: typeof untilWithin = (check, timeoutMs = patience.ms, pauseMs = undefined) =>
  untilWithin(check, timeoutMs, pauseMs);

/** Repeats `assertion` until it passes. */
export const eventually = (assertion: () => unknown) => until(async () => (await assertion(), true));
