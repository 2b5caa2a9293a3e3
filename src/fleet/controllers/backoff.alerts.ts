import { Injectable } from '@nestjs/common';
import type { AlertFinding, AllClearText, OpenAlert } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { oneLine, quoted } from '../../platform/text/words';
import type { Backoff } from './backoff.entity';
import { ALL_JOBS } from './controller.entity';

/** A hold lapses so that a build can try the controller. Its alert stays open meanwhile, as that try may well fail. */
export const needsBackoffAlert = (lapsedForMs: number, alerted: boolean, keepOutMs: number): boolean =>
  lapsedForMs < (alerted ? keepOutMs : 0);

/** A controller that answers, but is given no builds. */
@Injectable()
export class BackoffAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({
      kind: 'controller.kept_out',
      find: (open) => this.find(open),
      allClear: (alert) => this.allClear(alert),
    });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    const holds = await this.database.rows<Backoff & { name: string }>(
      'SELECT h.*, c.name FROM controllers c STRAIGHT_JOIN holds h ON h.controllerId = c.id AND h.versionId = ?',
      [ALL_JOBS],
    );
    return holds
      .filter(({ controllerId, until }) =>
        needsBackoffAlert(
          this.clock.msSince(until),
          open.has(String(controllerId)),
          this.settings.env.JSCHED_KEEP_OUT_MS,
        ),
      )
      .map(({ controllerId, name, reason }) => ({
        subject: String(controllerId),
        name,
        describe: () => ({
          title: `Controller ${quoted(name)} is kept out`,
          detail: `It gets no new builds for a while, as ${oneLine(reason)}. Builds that run there go on; the others go elsewhere, or wait if nothing else fits.`,
          action:
            "Read the controller's own log. It is tried again by itself; POST /api/v1/controllers/{name}/resume lets it in at once.",
        }),
      }));
  }

  private async allClear({ subject, name }: OpenAlert): Promise<AllClearText> {
    const [known] = await this.database.rows('SELECT 1 FROM controllers WHERE id = ?', [Number(subject)]);
    return known
      ? { title: `Controller ${quoted(name)} is no longer kept out`, detail: 'It gets builds like any other.' }
      : { title: `Controller ${quoted(name)} was removed`, detail: 'It is no longer part of the fleet.' };
  }
}
