import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { Background } from '../../platform/loops/background';
import { COSTLY_ROWS, StaleWhileRevalidate } from '../../platform/util/stale-while-revalidate';
import type { GaugeCollector } from './gauge-collector';
import { MetricRegistry } from './metric-registry';

interface Pending {
  count: number;
  since: Date | null;
}

@Injectable()
export class WebhooksCollector implements GaugeCollector {
  readonly name = 'webhooks';
  readonly gauges: [pending: Gauge, age: Gauge];
  private readonly pending: StaleWhileRevalidate<Pending>;

  constructor(
    metricRegistry: MetricRegistry,
    background: Background,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      metricRegistry.gauge('webhooks_pending', 'Deliveries that are neither taken nor given up.'),
      metricRegistry.gauge('webhooks_oldest_age_seconds', 'Since the event of the oldest pending delivery; 0 if none.'),
    ];
    this.pending = new StaleWhileRevalidate(
      () => this.count(),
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

  private async count(): Promise<Pending> {
    const [row] = await this.database.rows<Pending>(
      `SELECT pending.count, d.createdAt AS since
       FROM (SELECT COUNT(*) AS count, MIN(id) AS id FROM deliveries FORCE INDEX (due) WHERE status = 'pending') pending
       LEFT JOIN deliveries d ON d.id = pending.id`,
    );
    return { count: Number(row?.count), since: row?.since ?? null };
  }
}
