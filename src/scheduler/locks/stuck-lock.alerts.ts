import { Injectable } from '@nestjs/common';
import type { AlertFinding } from '../../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../../events/event-center';
import { clip, listed, quoted } from '../../platform/text/words';
import { type Claim, isFateUnknown } from './claim';
import { LocksService } from './locks.service';

function findingOf({ id, names, tenant, buildId, job, number, controller }: Claim): AlertFinding {
  const name = clip(listed(names.map(quoted), 2), 200);
  return {
    subject: String(id),
    name,
    describe: () => ({
      title: `The lock ${name} is held by a build whose fate is unknown`,
      detail: `Build ${buildId} (${quoted(job)} #${number}) may still run on ${quoted(controller)}, so no other build of the tenant ${quoted(tenant)} gets the lock.`,
      action:
        'Bring the controller back, or remove it. If you know that the build has ended there, run "jsched locks free NAME --tenant TENANT".',
    }),
  };
}

/** Raises an alert for each holder of a lock that is lost, or whose controller is down. */
@Injectable()
export class StuckLockAlerts {
  constructor(alertEvaluator: AlertEvaluator, events: EventCenter, locks: LocksService) {
    const wake = alertEvaluator.register({
      kind: 'lock.stuck',
      everyMs: 5000,
      find: async () =>
        (await locks.readClaims({})).filter((it) => it.names.length > 0 && isFateUnknown(it)).map(findingOf),
      allClear: ({ name }) => ({
        title: `The lock ${name} is no longer stuck`,
        detail: 'It was freed, or its holder is known to be running.',
      }),
    });
    events.on('controller.down', () => wake());
  }
}
