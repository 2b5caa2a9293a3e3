import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { type AttemptStatus, BUILD_STATUSES, isFinal } from '../../builds/lifecycle/status';
import { EventCenter } from '../../events/event-center';
import type { MetricEvents } from '../../events/events';
import { MetricRegistry } from './metric-registry';

const RERUN_CAUSES: AttemptStatus[] = ['lost', 'moved', 'refused', 'withdrawn'];
const TRY_OUTCOMES: MetricEvents['metric.webhookTried']['outcome'][] = ['delivered', 'failed', 'given_up'];
const FINAL_STATUSES = BUILD_STATUSES.filter(isFinal);

const SHORT_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const LONG_BUCKETS = [0.025, 0.1, 0.25, 1, 2.5, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400];

/** Counts and times the builds, dispatch rounds and webhooks that this instance handles. */
@Injectable()
export class ActivityMetrics {
  private readonly accepted: Counter<'tenant'>;
  private readonly finished: Counter<'tenant' | 'status'>;
  private tenants = new Set<string>();

  constructor(metrics: MetricRegistry, events: EventCenter) {
    this.accepted = metrics.counter('builds_accepted_total', 'Builds accepted.', 'tenant');
    events.on('metric.accepted', (labels) => this.accepted.inc(labels));

    this.finished = metrics.counter('builds_finished_total', 'Builds that reached a final status.', 'tenant', 'status');
    events.on('metric.finished', (labels) => this.finished.inc(labels));

    const reruns = metrics.counter('reruns_total', 'Builds queued again, by how their attempt ended.', 'cause');
    for (const cause of RERUN_CAUSES) reruns.inc({ cause }, 0);
    events.on('metric.requeued', (labels) => reruns.inc(labels));

    const wait = metrics.timer('build_wait_seconds', "From a build's acceptance to its first start.", LONG_BUCKETS);
    events.on('metric.started', ({ waitedMs }) => wait(waitedMs));

    const dispatch = metrics.timer('dispatch_seconds', 'From getting a slot until the trigger leaves.', SHORT_BUCKETS);
    events.on('metric.triggered', ({ sinceSlotMs }) => dispatch(sinceSlotMs));

    const round = metrics.timer('dispatch_round_seconds', "One pass of the leader's dispatch loop.", SHORT_BUCKETS);
    events.on('metric.dispatched', ({ tookMs }) => round(tookMs));

    const tries = metrics.counter('webhook_tries_total', 'Tries to deliver a webhook.', 'outcome');
    const lag = metrics.timer('webhook_lag_seconds', 'From an event until its receiver took it.', LONG_BUCKETS);
    for (const outcome of TRY_OUTCOMES) tries.inc({ outcome }, 0);
    events.on('metric.webhookTried', ({ outcome, ageMs }) => {
      tries.inc({ outcome });
      if (outcome === 'delivered') lag(ageMs);
    });
  }

  /**
   * Starts new tenants' counters at 0, so that their first increase shows, and drops the counters of removed tenants.
   */
  syncTenants(names: string[]): void {
    const tenants = new Set(names);
    for (const tenant of new Set([...this.tenants, ...tenants])) {
      const keep = (counter: Counter, labels: Record<string, string>) =>
        tenants.has(tenant) ? counter.inc(labels, 0) : counter.remove(labels);
      keep(this.accepted, { tenant });
      for (const status of FINAL_STATUSES) keep(this.finished, { tenant, status });
    }
    this.tenants = tenants;
  }
}
