import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { TenantsRepository } from '../../gateway/tenants/tenants.repository';
import { Clock } from '../../platform/database/clock';
import { groupBy } from '../../platform/util/group-by';
import { BacklogCounter } from '../../queue/backlog-counter';
import { ActivityMetrics } from './activity-metrics';
import type { GaugeCollector } from './gauge-collector';
import { MetricRegistry } from './metric-registry';

/** The gauges of each tenant's waiting builds. */
@Injectable()
export class BacklogCollector implements GaugeCollector {
  readonly name = 'backlog';
  readonly gauges: [builds: Gauge, lanes: Gauge, age: Gauge];

  constructor(
    metrics: MetricRegistry,
    private readonly tenants: TenantsRepository,
    private readonly backlogCounter: BacklogCounter,
    private readonly activity: ActivityMetrics,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      metrics.gauge('backlog_builds', 'Waiting builds, in the hot window or spilled.', 'tenant', 'place'),
      metrics.gauge('backlog_lanes', 'Lanes in which builds wait.', 'tenant'),
      metrics.gauge('backlog_oldest_age_seconds', 'Since the oldest waiting build was accepted; 0 if none.', 'tenant'),
    ];
  }

  async read(): Promise<() => void> {
    const tenants = (await this.tenants.findAll()).map(({ name }) => name);
    this.activity.syncTenants(tenants);
    const byTenant = groupBy(await this.backlogCounter.byLane(), ({ tenant }) => tenant);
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
