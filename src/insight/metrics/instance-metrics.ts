import { Injectable } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Database } from '../../platform/database/database';
import { Leadership } from '../../platform/leadership/leadership';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { MetricRegistry } from './metric-registry';

/** The gauges of whether this instance leads, and reaches MySQL and Redis. A scrape sends no request to learn these. */
@Injectable()
export class InstanceMetrics {
  private readonly flags: [Gauge, () => boolean][];

  constructor(metrics: MetricRegistry, leadership: Leadership, database: Database, redis: RedisConnection) {
    const terms = metrics.counter('leader_terms_total', 'Times that this instance became the leader.');
    leadership.onTermStart(() => terms.inc());
    this.flags = [
      [metrics.gauge('leader', 'Whether this instance places and follows builds.'), () => leadership.leading],
      [metrics.gauge('database_up', 'Whether the database answers this instance.'), () => !database.unavailableSince],
      [metrics.gauge('redis_up', 'Whether Redis answers this instance.'), () => redis.ready],
    ];
  }

  update(): void {
    for (const [gauge, isTrue] of this.flags) gauge.set(Number(isTrue()));
  }
}
