import { Injectable } from '@nestjs/common';
import { type AttemptEnding, nextStatusAfter } from '../builds/lifecycle/attempt-ending';
import type { AlertFinding, AlertText, AllClearText, OpenAlert } from '../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../events/event-center';
import { controllerRemovedText } from '../fleet/controllers/backoff.alerts';
import { type ControllerHealthRow, ControllersRepository } from '../fleet/controllers/controllers.repository';
import { FleetService } from '../fleet/controllers/fleet.service';
import { MaintenanceStatus } from '../fleet/controllers/maintenance-status';
import { Clock } from '../platform/database/clock';
import { counted, durationText, listed, oneLine, quoted } from '../platform/text/words';
import { groupBy } from '../platform/util/group-by';
import { type InterruptedAttempt, OutageQueries } from './outage.queries';

/** By what becomes of the build. */
const CONSEQUENCES = {
  queued: 'Queued again, for the next controller that fits',
  waiting: 'Not run again (onLoss: never), and waiting for its return or for lossTimeout',
  lost: 'Ended as lost',
  aborted: 'Ended as aborted, as was asked for',
};

/** Gives the same answer before and after the attempt is closed, which happens at the same time as the alert. */
function consequenceFor(attempt: InterruptedAttempt): string {
  if (attempt.sentAt && attempt.openOn && attempt.onLoss === 'never') return 'waiting';
  const ending: AttemptEnding = { kind: attempt.sentAt ? 'lost' : 'withdrawn', reason: '' };
  return nextStatusAfter(ending, attempt, Number(attempt.losses)).build;
}

export function describeInterruptedAttempts(attempts: InterruptedAttempt[]): string {
  if (attempts.length === 0) return 'No build was running there.';
  const byConsequence = groupBy(attempts, consequenceFor);
  const sentences = Object.entries(CONSEQUENCES).flatMap(([consequence, words]) => {
    const ids = byConsequence.get(consequence)?.map(({ buildId }) => buildId);
    return ids ? `${words}: ${ids.length > 1 ? 'builds' : 'build'} ${listed(ids)}.` : [];
  });
  return [`It had ${counted(attempts.length, 'build')}.`, ...sentences].join(' ');
}

/** Alerts on each controller that is down. Controllers that fell silent together, so that reruns are suspended, share one alert. */
@Injectable()
export class ControllerOutageAlerts {
  constructor(
    alerts: AlertEvaluator,
    events: EventCenter,
    private readonly fleet: FleetService,
    private readonly controllers: ControllersRepository,
    private readonly maintenance: MaintenanceStatus,
    private readonly queries: OutageQueries,
    private readonly clock: Clock,
  ) {
    const wakeUps = [
      alerts.register({
        kind: 'controller.down',
        find: (open) => this.findDown(open),
        allClear: (alert) => this.describeReturn(alert),
      }),
      alerts.register({
        kind: 'fleet.braked',
        find: () => this.findSuspendedReruns(),
        allClear: () => this.describeResumedReruns(),
      }),
    ];
    for (const wake of wakeUps) events.on('controller.down', wake);
  }

  private async findDown(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    if ((await this.controllers.healthOfAll()).every(({ state }) => state === 'up')) return [];
    // The states are read again afterwards, or a restart that ends between the two reads would look like an outage.
    const restarting = await this.maintenance.restartingControllerIds();
    return (await this.controllers.healthOfAll())
      .filter(({ id, state, rerunsSuspended }) =>
        open.has(String(id)) ? state !== 'up' : state === 'down' && !rerunsSuspended && !restarting.has(id),
      )
      .map((controller) => ({
        subject: String(controller.id),
        name: controller.name,
        describe: () => this.describeDown(controller),
      }));
  }

  private async describeDown({ id, name, problem, downSince }: ControllerHealthRow): Promise<AlertText> {
    const attempts = await this.queries.interruptedAttempts(id, downSince);
    return {
      title: `Controller ${quoted(name)} is down`,
      detail: `Cause: ${oneLine(problem ?? 'unknown')}. ${describeInterruptedAttempts(attempts)}`,
      action:
        "Restart Jenkins, or mend the way to it; it is taken back by itself. If it won't return, end its waiting onLoss: never builds with POST /api/v1/builds/{id}/settle, and remove it.",
    };
  }

  private async describeReturn({ subject, name, openedAt }: OpenAlert): Promise<AllClearText> {
    const controller = await this.fleet.readById(Number(subject));
    if (!controller) return controllerRemovedText(name);
    return {
      title: `Controller ${quoted(name)} is back`,
      detail: `It was down for ${durationText(this.clock.msSince(openedAt))}. Its builds have been accounted for.${controller.drained ? ' It is drained, so it gets no new ones.' : ''}`,
    };
  }

  private async findSuspendedReruns(): Promise<AlertFinding[]> {
    const fleet = await this.controllers.healthOfAll();
    if (!fleet.some(({ rerunsSuspended }) => rerunsSuspended)) return [];
    return [{ subject: 'fleet', name: 'fleet', describe: () => this.describeSuspendedReruns(fleet) }];
  }

  private async describeSuspendedReruns(fleet: ControllerHealthRow[]): Promise<AlertText> {
    // Controllers are declared down one by one, so some of the silent ones are still only suspect.
    const silent = fleet.filter(({ state, rerunsSuspended }) => rerunsSuspended || state === 'suspect');
    const waiting = await this.queries.countSentOpenAttempts(silent.map(({ id }) => id));
    return {
      title: `${silent.length} of ${fleet.length} controllers fell silent together`,
      detail: `They are ${listed(silent.map(({ name }) => quoted(name)))}. The fault is more likely in the network, so reruns are held back: ${counted(waiting, 'build')} there will wait for their return, or for lossTimeout.`,
      action:
        'Check the network between the scheduler and the controllers. If they are really gone, POST /api/v1/builds/{id}/settle ends or requeues a build sooner.',
    };
  }

  private async describeResumedReruns(): Promise<AllClearText> {
    const down = (await this.controllers.healthOfAll()).filter(({ state }) => state === 'down');
    return {
      title: 'Reruns are no longer held back',
      detail:
        down.length > 0
          ? `Still down, each with an alert of its own: ${listed(down.map(({ name }) => quoted(name)))}.`
          : 'No controller is down any more, and their builds have been accounted for.',
    };
  }
}
