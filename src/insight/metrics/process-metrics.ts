import { collectDefaultMetrics, Registry } from 'prom-client';

/** Gauges with a counter's name, which promtool rejects. Each is only the sum of another metric, which stays. */
const MISNAMED = ['nodejs_active_handles_total', 'nodejs_active_requests_total', 'nodejs_active_resources_total'];

let registry: Registry | undefined;

/**
 * The metrics of Node itself. prom-client's watchers can't be stopped, so a process has one set, from its first scrape
 * on.
 */
export function processMetrics(): Promise<string> {
  if (!registry) {
    registry = new Registry();
    collectDefaultMetrics({ register: registry });
    for (const name of MISNAMED) registry.removeSingleMetric(name);
  }
  return registry.metrics();
}
