import { Injectable } from '@nestjs/common';
import { Clock } from '../../platform/database/clock';
import { RedisConnection } from '../../platform/redis/redis-connection';
import { durationText } from '../../platform/text/words';
import type { AlertFinding } from './alert-condition';
import { AlertEvaluator } from './alert-evaluator';
import { AlertSettings } from './alert-settings';

const UNAVAILABLE: AlertFinding = {
  subject: 'redis',
  name: 'Redis',
  describe: () => ({
    title: 'Redis is away',
    detail:
      'No waiting build is started until it is back. Builds are still accepted, followed and called back, and none is lost.',
    action: 'Bring Redis back, or mend the way to it. An empty one will do: it is filled again from the database.',
  }),
};

/** Alerts when the leader can't reach Redis. Other instances don't count, as only the leader dispatches. */
@Injectable()
export class RedisAlerts {
  constructor(alerts: AlertEvaluator, redis: RedisConnection, settings: AlertSettings, clock: Clock) {
    alerts.register({
      kind: 'redis.away',
      find(open) {
        const graceMs = open.size > 0 ? 0 : settings.env.JSCHED_ALERT_STORE_AFTER_MS;
        return redis.unavailableSince && clock.msSince(redis.unavailableSince) >= graceMs ? [UNAVAILABLE] : [];
      },
      allClear: ({ openedAt }) => ({
        title: 'Redis is back',
        detail: `It returned ${durationText(clock.msSince(openedAt))} after the alert. Waiting builds start again, in their order.`,
      }),
    });
  }
}
