import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import type { MetricEvents } from '../../events/events';
import { listed, oneLine, quoted } from '../../platform/text/words';
import { groupBy } from '../../platform/util/group-by';
import { CloneEvidence } from './clone-evidence';

/** An execution that no poll has reported for this long has ended. Its controller is polled every second. */
const GONE_AFTER_MS = 5000;

type UnknownExecution = MetricEvents['metric.unknownExecution'];

/** Alerts on executions and queue items that bear our marker, and that the database can't account for. They are left to run. */
@Injectable()
export class UnknownExecutionsAlerts {
  private readonly seen = new Map<string, UnknownExecution & { at: number }>();

  constructor(events: EventCenter, alertEvaluator: AlertEvaluator, cloneEvidence: CloneEvidence) {
    alertEvaluator.register({
      kind: 'executions.unknown',
      find: () => this.find(),
      allClear: ({ name }) => ({
        title: `The unknown executions on ${quoted(name)} have ended`,
        detail: 'Their slots are free.',
      }),
    });
    events.on('metric.unknownExecution', async (execution) => {
      const isNew = !this.seen.has(execution.marker);
      this.seen.set(execution.marker, { ...execution, at: performance.now() });
      if (isNew)
        await cloneEvidence.declareRestoredIfProven({
          controller: execution.controller,
          sign: null,
          markers: [execution.marker],
        });
    });
  }

  private find(): AlertFinding[] {
    for (const [marker, { at }] of this.seen) if (performance.now() - at > GONE_AFTER_MS) this.seen.delete(marker);
    return [...groupBy([...this.seen.values()], ({ controller }) => controller)].map(([name, executions]) => ({
      subject: String(executions[0]?.controllerId),
      name,
      describe: () => ({
        title: `${quoted(name)} runs builds that the database doesn't know`,
        detail: `They were started in a time that a restore has forgotten, or by another installation with the same data: ${listed(executions.map(({ what }) => oneLine(what)))}. They are left to run and keep their slots and their lockable resources, but count for no concurrency group or throttle.`,
        action:
          'Let them finish, or stop them in Jenkins. Pause a job that must not run beside them. If new ones appear, stop the other installation.',
      }),
    }));
  }
}
