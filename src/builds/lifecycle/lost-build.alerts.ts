import { Injectable } from '@nestjs/common';
import { ALERT_LOOK_BACK_MS, type AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { oneLine, quoted } from '../../platform/text/words';
import { BuildsQueries, type LostBuild } from './builds.queries';

function findingOf({ id, number, tenant, reason, onLoss, job, controller }: LostBuild): AlertFinding {
  const end = onLoss === 'never' ? 'Its job has onLoss: never, so it is not run again.' : 'It is not run again.';
  return {
    subject: String(id),
    name: job,
    describe: () => ({
      title: `Build ${id} (${quoted(job)} #${number}) is lost`,
      detail: `Its outcome on ${quoted(controller)} is unknown: ${oneLine(reason ?? 'no reason was given')}. ${end} It belongs to the tenant ${quoted(tenant)}.`,
      action:
        'Find out how far it got, from GET /api/v1/builds/{id}/log and from what it deploys or publishes. If that is safe, POST /api/v1/builds/{id}/rebuild.',
    }),
  };
}

/** Raises an alert for each build that has ended as `lost`. That is final, so no all-clear follows. */
@Injectable()
export class LostBuildAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly queries: BuildsQueries,
    private readonly clock: Clock,
  ) {
    const wake = alertEvaluator.register({ kind: 'build.lost', everyMs: 5000, find: () => this.find() });
    events.on('build.ended', ({ status }) => status === 'lost' && wake());
  }

  private async find(): Promise<AlertFinding[]> {
    return (await this.queries.lostSince(this.clock.in(-ALERT_LOOK_BACK_MS))).map(findingOf);
  }
}
