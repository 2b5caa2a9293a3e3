import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { groupBy } from '../platform/util/group-by';
import { BacklogCensus } from '../queue/census';
import { Activity } from './activity';
import type { Collector } from './collector';
import { Families } from './families';

@Injectable()
export class BacklogCollector implements Collector {
  readonly name = 'backlog';
  readonly gauges: [builds: Gauge, lanes: Gauge, age: Gauge];

  constructor(
    families: Families,
    private readonly database: Database,
    private readonly census: BacklogCensus,
    private readonly activity: Activity,
    private readonly clock: Clock,
  ) {
    this.gauges = [
      families.gauge('backlog_builds', 'Waiting builds, in the hot window or spilled.', 'tenant', 'place'),
      families.gauge('backlog_lanes', 'Lanes in which builds wait.', 'tenant'),
      families.gauge('backlog_oldest_age_seconds', 'Since the oldest waiting build was accepted; 0 if none.', 'tenant'),
    ];
  }

  async read(): Promise<() => void> {
    const tenants = (await this.database.rows<{ name: string }>('SELECT name FROM tenants')).map(({ name }) => name);
    this.activity.keepTenants(tenants);
    const byTenant = groupBy(await this.census.lanes(), ({ tenant }) => tenant);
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
