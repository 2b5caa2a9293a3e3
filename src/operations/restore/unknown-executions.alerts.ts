import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import type { MetricEvents } from '../../events/events';
import { groupBy } from '../../platform/util/group-by';
import { listed, oneLine, quoted } from '../../platform/text/words';
import { CloneEvidence } from './clone-evidence';

/** A controller with such work is polled every second. */
const GONE_AFTER_MS = 5000;

type Spared = MetricEvents['did.spare'];

/** Executions and queue items that bear our marker, and that the database can't account for. They are left to run. */
@Injectable()
export class UnknownExecutionsAlerts {
  private readonly seen = new Map<string, Spared & { at: number }>();

  constructor(events: EventCenter, alertEvaluator: AlertEvaluator, cloneEvidence: CloneEvidence) {
    alertEvaluator.register({
      kind: 'executions.unknown',
      find: () => this.find(),
      allClear: ({ name }) => ({
        title: `The unknown executions on ${quoted(name)} have ended`,
        detail: 'Their slots are free.',
      }),
    });
    events.on('did.spare', async (work) => {
      const isNew = !this.seen.has(work.marker);
      this.seen.set(work.marker, { ...work, at: performance.now() });
      if (isNew)
        await cloneEvidence.declareRestoredIfProven({
          controller: work.controller,
          sign: null,
          markers: [work.marker],
        });
    });
  }

  private find(): AlertFinding[] {
    for (const [marker, { at }] of this.seen) if (performance.now() - at > GONE_AFTER_MS) this.seen.delete(marker);
    return [...groupBy([...this.seen.values()], ({ controller }) => controller)].map(([name, works]) => ({
      subject: String(works[0]?.controllerId),
      name,
      describe: () => ({
        title: `${quoted(name)} runs builds that the database doesn't know`,
        detail: `They were started in a time that a restore has forgotten, or by another installation with the same data: ${listed(works.map(({ what }) => oneLine(what)))}. They are left to run and take their slots, but hold no lock or concurrency group.`,
        action:
          'Let them finish, or stop them in Jenkins. Pause a job that must not run beside them. If new ones appear, stop the other installation.',
      }),
    }));
  }
}
