import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { BacklogCounter } from '../../queue/backlog-counter';
import { ActivityMetrics } from './activity-metrics';
import type { GaugeCollector } from './gauge-collector';
import { MetricRegistry } from './metric-registry';

@Injectable()
export class BacklogCollector implements GaugeCollector {
  readonly name = 'backlog';
  readonly gauges: [builds: Gauge, lanes: Gauge, age: Gauge];

  constructor(
    metricRegistry: MetricRegistry,
    private readonly database: Database,
    private readonly census: BacklogCounter,
    private readonly activity: ActivityMetrics,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      metricRegistry.gauge('backlog_builds', 'Waiting builds, in the hot window or spilled.', 'tenant', 'place'),
      metricRegistry.gauge('backlog_lanes', 'Lanes in which builds wait.', 'tenant'),
      metricRegistry.gauge(
        'backlog_oldest_age_seconds',
        'Since the oldest waiting build was accepted; 0 if none.',
        'tenant',
      ),
    ];
  }

  async read(): Promise<() => void> {
    const tenants = (await this.database.rows<{ name: string }>('SELECT name FROM tenants')).map(({ name }) => name);
    this.activity.syncTenants(tenants);
    const byTenant = groupBy(await this.census.byLane(), ({ tenant }) => tenant);
    const [builds, lanes, age] = this.gauges;
    return () => {
      for (const tenant of tenants) {
        const own = byTenant.get(tenant) ?? [];
        for (const place of ['hot', 'spilled'] as const) {
          const count = own.reduce((sum, lane) => sum + lane[place], 0);
          builds.set({ tenant, place }, count);
        }
        lanes.set({ tenant }, own.length);
        age.set({ tenant }, own.reduce((ms, { since }) => Math.max(ms, this.clock.msSince(since)), 0) / 1000);
      }
    };
  }
}
