import { Injectable } from '@nestjs/common';
import { ALERT_LOOK_BACK_MS, type AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import type { Restore } from '../../platform/database/restore.entity';
import { restoresNoticedAfter } from '../../platform/database/restores.repository';
import { counted, durationText, listed, quoted } from '../../platform/text/words';
import { RestoreQueries } from './restore.queries';

const EVERY_MS = 2000;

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

/** Alerts on a restore, and on the builds that wait for a decision after one. */
@Injectable()
export class RestoreAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly database: Database,
    private readonly queries: RestoreQueries,
    private readonly clock: Clock,
  ) {
    alertEvaluator.register({ kind: 'database.restored', everyMs: 60_000, find: () => this.findRestores() });
    const wake = alertEvaluator.register({
      kind: 'builds.held',
      everyMs: EVERY_MS,
      find: () => this.findHeld(),
      allClear: () => ({ title: 'No build is held any more', detail: 'Each was released, or has ended.' }),
    });
    events.on('build.moved', wake);
  }

  private async findRestores(): Promise<AlertFinding[]> {
    const since = this.clock.in(-ALERT_LOOK_BACK_MS);
    return (await restoresNoticedAfter(this.database, since)).map(findingOf);
  }

  private async findHeld(): Promise<AlertFinding[]> {
    const isAnyHeld = await this.queries.isAnyBuildHeld();
    return isAnyHeld ? [{ subject: 'held', name: 'held builds', describe: () => this.describeHeld() }] : [];
  }

  private async describeHeld() {
    const jobs = await this.queries.heldBuildsPerJob();
    const builds = jobs.reduce((sum, job) => sum + job.builds, 0);
    return {
      title: `${counted(builds, 'build is', 'builds are')} held after a restore`,
      detail: `They have onLoss: never, and may have run in the time that the database has forgotten. Their jobs: ${listed(jobs.map(({ name }) => quoted(name)))}.`,
      action:
        'Find out which have run, from the controllers and from what they deploy. Then "jsched held release" or "jsched held cancel" each. If nothing was lost: "jsched held release --all --false-alarm".',
    };
  }
}
