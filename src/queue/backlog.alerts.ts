import { Injectable } from '@nestjs/common';
import type { AlertFinding, AlertText } from '../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../callbacks/alerts/alert-evaluator';
import { AlertSettings } from '../callbacks/alerts/alert-settings';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { counted, countedUpTo, durationText } from '../platform/text/words';

const MOST_COUNTED = 100_000;

const oldest = (hot: boolean) =>
  `(SELECT createdAt FROM builds FORCE INDEX (spill) WHERE status = 'queued' AND hot = ${hot} ORDER BY id LIMIT ?)`;

/** It clears at half the limit, so that a backlog which hovers there is told of once. */
export const isBacklog = (overdue: number, limit: number, alerted: boolean): boolean =>
  alerted ? overdue > limit / 2 : overdue >= limit;

/** Many builds that have waited long. A burst that the fleet works off in time is no backlog. */
@Injectable()
export class BacklogAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly database: Database,
    private readonly settings: AlertSettings,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({
      kind: 'queue.backlog',
      everyMs: 2000,
      find: (open) => this.find(open.size > 0),
      allClear: ({ openedAt }) => ({
        title: 'The backlog has gone down',
        detail: `It lasted ${durationText(clock.msSince(openedAt))}. Few builds, if any, have now waited over ${durationText(settings.env.JSCHED_ALERT_BACKLOG_AFTER_MS)}.`,
      }),
    });
  }

  /** Reads no more builds than twice the limit, however many wait. */
  private async find(alerted: boolean): Promise<AlertFinding[]> {
    const { JSCHED_ALERT_BACKLOG_BUILDS: limit, JSCHED_ALERT_BACKLOG_AFTER_MS: afterMs } = this.settings.env;
    const [overdue] = await this.database.rows<{ count: number; since: Date }>(
      `SELECT COUNT(*) AS count, MIN(createdAt) AS since FROM (${oldest(true)} UNION ALL ${oldest(false)}) oldest
       WHERE createdAt <= ?`,
      [limit, limit, this.clock.in(-afterMs)],
    );
    if (!overdue || !isBacklog(Number(overdue.count), limit, alerted)) return [];
    return [{ subject: 'queue', name: 'queue', describe: () => this.describe(overdue.since) }];
  }

  private async describe(since: Date): Promise<AlertText> {
    const { JSCHED_ALERT_BACKLOG_BUILDS: limit, JSCHED_ALERT_BACKLOG_AFTER_MS: afterMs } = this.settings.env;
    const [waiting] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count FROM (SELECT 1 FROM builds FORCE INDEX (spill) WHERE status = 'queued' LIMIT ?) waiting`,
      [MOST_COUNTED + 1],
    );
    return {
      title: `The backlog has grown to ${countedUpTo(Number(waiting?.count), MOST_COUNTED, 'build')}`,
      detail: `At least ${counted(limit, 'has', 'have')} waited over ${durationText(afterMs)}, the oldest for ${durationText(this.clock.msSince(since))}. They keep their place, unless their job's waitTimeout ends them.`,
      action:
        'GET /api/v1/queue/lanes says why each lane waits. Add or resume controllers, or cancel builds that are no longer needed.',
    };
  }
}
