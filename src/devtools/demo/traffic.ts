import { setTimeout as delay } from 'node:timers/promises';
import type { DemoClient } from './demo-client';
import { SAMPLE_JOBS } from './sample-fleet';

/* Submits the demo's live builds. */

const FIRST_BUILDS = 14;
const MAX_WAITING = 8;
const MEAN_GAP_MS = 2200;
const BRANCHES = ['main', 'main', 'release/4.2', 'feature/coupons'];

const anyOf = <T>(choices: T[]) => choices[Math.floor(Math.random() * choices.length)] as T;

/** The jobs to draw from. Each appears once for each of its builds per day. */
const WEIGHTED_JOBS = Object.entries(SAMPLE_JOBS).flatMap(([job, { tenant, pattern }]) =>
  pattern ? Array.from({ length: pattern.buildsPerDay }, () => ({ job, tenant, pattern })) : [],
);

function submitAny(call: DemoClient): Promise<unknown> {
  const { job, tenant, pattern } = anyOf(WEIGHTED_JOBS);
  const parameters = { BRANCH: anyOf(BRANCHES), BREAK: Math.random() < pattern.failureRate };
  return call('POST', 'builds', { job, parameters, requestedBy: 'simulated traffic' }, tenant);
}

export async function fillSlots(call: DemoClient): Promise<void> {
  for (const job of ['shop/release', 'engine']) await call('POST', 'builds', { job, requestedBy: 'simulated traffic' });
  for (let count = 0; count < FIRST_BUILDS; count++) await submitAny(call);
}

/** Goes on submitting builds, with a small backlog at most. Rejects once it is aborted. */
export async function keepBusy(call: DemoClient, signal: AbortSignal): Promise<never> {
  for (;;) {
    await delay(2 * MEAN_GAP_MS * Math.random(), undefined, { signal });
    // The user may delete a job or disable a tenant.
    await call<{ hot: number }>('GET', 'queue')
      .then(({ hot }) => hot < MAX_WAITING && submitAny(call))
      .catch(() => undefined);
  }
}
