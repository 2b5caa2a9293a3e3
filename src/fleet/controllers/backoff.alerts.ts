import { Injectable } from '@nestjs/common';
import type { AlertFinding, AllClearText, OpenAlert } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { Settings } from '../../platform/config/settings';
import { Clock } from '../../platform/database/clock';
import { oneLine, quoted } from '../../platform/text/words';
import { BackoffsRepository } from './backoffs.repository';
import { FleetService } from './fleet.service';

/** A backoff runs out so that a build can try the controller. Its alert stays open for a while, as that try may well fail. */
export const needsBackoffAlert = (runOutForMs: number, alerted: boolean, longestBackoffMs: number): boolean =>
  runOutForMs < (alerted ? longestBackoffMs : 0);

/** The all-clear of any alert about a controller that has left the fleet. */
export const controllerRemovedText = (name: string): AllClearText => ({
  title: `Controller ${quoted(name)} was removed`,
  detail: 'It is no longer part of the fleet.',
});

/** Alerts on a controller that answers, but gets no builds because of a backoff for all jobs. */
@Injectable()
export class BackoffAlerts {
  constructor(
    alerts: AlertEvaluator,
    private readonly fleet: FleetService,
    private readonly backoffs: BackoffsRepository,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    alerts.register({
      kind: 'controller.kept_out',
      find: (open) => this.find(open),
      allClear: (alert) => this.allClear(alert),
    });
  }

  private async find(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    const longestMs = this.settings.env.JSCHED_KEEP_OUT_MS;
    return (await this.backoffs.forAllJobs())
      .filter(({ controllerId, until }) =>
        needsBackoffAlert(this.clock.msSince(until), open.has(String(controllerId)), longestMs),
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
    if (!(await this.fleet.readById(Number(subject)))) return controllerRemovedText(name);
    return { title: `Controller ${quoted(name)} is no longer kept out`, detail: 'It gets builds like any other.' };
  }
}
