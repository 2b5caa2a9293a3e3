import { Injectable } from '@nestjs/common';
import type { AlertFinding, AlertText } from '../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../callbacks/alerts/alert-evaluator';
import { AlertSettings } from '../callbacks/alerts/alert-settings';
import { Clock } from '../platform/database/clock';
import { counted, countedUpTo, durationText } from '../platform/text/words';
import { BacklogQueries } from './backlog.queries';

const MOST_COUNTED = 100_000;

/** The alert clears at half the limit, so that a backlog which hovers around the limit is reported once. */
export const isBacklog = (overdue: number, limit: number, alerted: boolean): boolean =>
  alerted ? overdue > limit / 2 : overdue >= limit;

/** Alerts when many builds have waited long. A burst that the fleet works off in time raises no alert. */
@Injectable()
export class BacklogAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly backlog: BacklogQueries,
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
    const overdue = await this.backlog.countOverdue(this.clock.in(-afterMs), limit);
    if (!overdue || !isBacklog(overdue.count, limit, alerted)) return [];
    return [{ subject: 'queue', name: 'queue', describe: () => this.describe(overdue.since) }];
  }

  private async describe(since: Date): Promise<AlertText> {
    const { JSCHED_ALERT_BACKLOG_BUILDS: limit, JSCHED_ALERT_BACKLOG_AFTER_MS: afterMs } = this.settings.env;
    const waiting = await this.backlog.countUpTo(MOST_COUNTED + 1);
    return {
      title: `The backlog has grown to ${countedUpTo(waiting, MOST_COUNTED, 'build')}`,
      detail: `At least ${counted(limit, 'has', 'have')} waited over ${durationText(afterMs)}, the oldest for ${durationText(this.clock.msSince(since))}. They keep their place, unless their job's waitTimeout ends them.`,
      action:
        'GET /api/v1/queue/lanes says why each lane waits. Add or resume controllers, or cancel builds that are no longer needed.',
    };
  }
}
