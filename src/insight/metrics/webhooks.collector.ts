import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Clock } from '../../platform/database/clock';
import { Background } from '../../platform/loops/background';
import { COSTLY_ROWS, StaleWhileRevalidate } from '../../platform/util/stale-while-revalidate';
import type { GaugeCollector } from './gauge-collector';
import { MetricRegistry } from './metric-registry';
import { MetricsQueries, type PendingDeliveries } from './metrics.queries';

/** The gauges of webhook deliveries that are pending. */
@Injectable()
export class WebhooksCollector implements GaugeCollector {
  readonly name = 'webhooks';
  readonly gauges: [pending: Gauge, age: Gauge];
  private readonly pending: StaleWhileRevalidate<PendingDeliveries>;

  constructor(
    metrics: MetricRegistry,
    background: Background,
    queries: MetricsQueries,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      metrics.gauge('webhooks_pending', 'Deliveries that are neither taken nor given up.'),
      metrics.gauge('webhooks_oldest_age_seconds', 'Since the event of the oldest pending delivery; 0 if none.'),
    ];
    this.pending = new StaleWhileRevalidate(
      () => queries.pendingDeliveries(),
      ({ count }) => count >= COSTLY_ROWS,
      (refresh) => void background.run('counting the pending webhooks', () => refresh),
    );
  }

  async read(): Promise<() => void> {
    const { count, since } = await this.pending.get();
    const [pending, age] = this.gauges;
    return () => {
      pending.set(count);
      age.set(since ? Math.max(this.clock.msSince(since), 0) / 1000 : 0);
    };
  }
}
