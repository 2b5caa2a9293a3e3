import { Injectable } from '@nestjs/common';
import { type AlertFinding, ALERT_LOOK_BACK_MS } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { counted, listed, quoted, durationText } from '../../platform/text/words';
import { IS_HELD } from '../../queue/lane';

const EVERY_MS = 2000;

interface Restore {
  era: number;
  lostSince: Date;
  noticedAt: Date;
}

const findingOf = ({ era, lostSince, noticedAt }: Restore): AlertFinding => ({
  subject: String(era),
  name: 'MySQL',
  describe: () => ({
    title: 'The database was restored',
    detail: `It knows nothing of the ${durationText(noticedAt.getTime() - lostSince.getTime())} since ${lostSince.toISOString()}. Builds that were accepted in that time are gone, and changes are undone. Ids and build numbers go on after a gap.`,
    action:
      'Tell the callers, and make the lost changes again; tokens that were revoked since work again. Decide on what "jsched held list" shows.',
  }),
});

/** A restore, which is news, and the builds that wait for a decision after one. */
@Injectable()
export class RestoreAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({ kind: 'database.restored', everyMs: 60_000, find: () => this.restores() });
    const nudge = alertEvaluator.register({
      kind: 'builds.held',
      everyMs: EVERY_MS,
      find: () => this.held(),
      allClear: () => ({ title: 'No build is held any more', detail: 'Each was released, or has ended.' }),
    });
    events.on('build.moved', nudge);
  }

  private async restores(): Promise<AlertFinding[]> {
    const since = this.clock.in(-ALERT_LOOK_BACK_MS);
    return (await this.database.rows<Restore>('SELECT * FROM restores WHERE noticedAt > ?', [since])).map(findingOf);
  }

  private async held(): Promise<AlertFinding[]> {
    const [any] = await this.database.rows(`SELECT id FROM builds b FORCE INDEX (lanes) WHERE ${IS_HELD} LIMIT 1`);
    return any ? [{ subject: 'held', name: 'held builds', describe: () => this.describeHeld() }] : [];
  }

  private async describeHeld() {
    const jobs = await this.database.rows<{ name: string; builds: number }>(
      `SELECT j.name, COUNT(*) AS builds FROM builds b FORCE INDEX (lanes) STRAIGHT_JOIN jobs j ON j.id = b.jobId
       WHERE ${IS_HELD} GROUP BY j.id, j.name ORDER BY j.name`,
    );
    const builds = jobs.reduce((sum, job) => sum + Number(job.builds), 0);
    return {
      title: `${counted(builds, 'build is', 'builds are')} held after a restore`,
      detail: `They have onLoss: never, and may have run in the time that the database has forgotten. Their jobs: ${listed(jobs.map(({ name }) => quoted(name)))}.`,
      action:
        'Find out which have run, from the controllers and from what they deploy. Then "jsched held release" or "jsched held cancel" each. If nothing was lost: "jsched held release --all --false-alarm".',
    };
  }
}
