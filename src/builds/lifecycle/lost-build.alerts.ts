import { Injectable } from '@nestjs/common';
import { type AlertFinding, ALERT_LOOK_BACK_MS } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { oneLine, quoted } from '../../platform/text/words';
import type { Build } from './attempt.entity';

type Lost = Pick<Build, 'id' | 'number' | 'tenant' | 'reason' | 'onLoss'> & { job: string; controller: string };

function findingOf({ id, number, tenant, reason, onLoss, job, controller }: Lost): AlertFinding {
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

/** A build that has ended as `lost`. That is final, so no all-clear follows. */
@Injectable()
export class LostBuildAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    const nudge = alertEvaluator.register({ kind: 'build.lost', everyMs: 5000, find: () => this.find() });
    events.on('build.ended', ({ status }) => status === 'lost' && nudge());
  }

  private async find(): Promise<AlertFinding[]> {
    const lost = await this.database.rows<Lost>(
      `SELECT b.id, b.number, b.tenant, b.reason, b.onLoss, a.job, a.controller
       FROM attempts a FORCE INDEX (by_ending)
       STRAIGHT_JOIN builds b ON b.id = a.buildId AND b.attempt = a.number AND b.status = 'lost'
       WHERE a.status = 'lost' AND a.finishedAt > ?`,
      [this.clock.in(-ALERT_LOOK_BACK_MS)],
    );
    return lost.map(findingOf);
  }
}
