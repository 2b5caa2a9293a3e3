import { Injectable } from '@nestjs/common';
import { type AttemptEnding, nextStatusAfter } from '../builds/lifecycle/attempt-ending';
import type { OpenAttempt } from '../builds/lifecycle/attempt.entity';
import type { AlertFinding, AlertText, AllClearText, OpenAlert } from '../callbacks/alerts/alert-condition';
import { AlertEvaluator } from '../callbacks/alerts/alert-evaluator';
import { EventCenter } from '../events/event-center';
import type { Controller } from '../fleet/controllers/controller.entity';
import { Clock } from '../platform/database/clock';
import { Database } from '../platform/database/database';
import { counted, durationText, listed, oneLine, quoted } from '../platform/text/words';
import { groupBy } from '../platform/util/group-by';

type Standing = Pick<Controller, 'id' | 'name' | 'state' | 'problem' | 'downSince'> & {
  braked: number;
  restarting: number;
};

/** An attempt that its controller's fall interrupted. `losses` counts its build's earlier lost attempts. */
export type InterruptedAttempt = Pick<OpenAttempt, 'buildId' | 'sentAt' | 'openOn' | 'onLoss' | 'stopReason'> & {
  losses: number;
};

const FATES = {
  queued: 'Queued again, for the next controller that fits',
  held: 'Not run again (onLoss: never), and waiting for its return or for lossTimeout',
  lost: 'Ended as lost',
  aborted: 'Ended as aborted, as was asked for',
};

/** The same whether or not the attempt has been closed yet, which happens beside the alert. */
function fateAfterFall(casualty: InterruptedAttempt): string {
  if (casualty.sentAt && casualty.openOn && casualty.onLoss === 'never') return 'held';
  const ending: AttemptEnding = { kind: casualty.sentAt ? 'lost' : 'withdrawn', reason: '' };
  return nextStatusAfter(ending, casualty, Number(casualty.losses)).build;
}

export function describeInterruptedAttempts(casualties: InterruptedAttempt[]): string {
  if (casualties.length === 0) return 'No build was running there.';
  const byFate = groupBy(casualties, fateAfterFall);
  const sentences = Object.entries(FATES).flatMap(([fate, words]) => {
    const ids = byFate.get(fate)?.map(({ buildId }) => buildId);
    return ids ? `${words}: ${ids.length > 1 ? 'builds' : 'build'} ${listed(ids)}.` : [];
  });
  return [`It had ${counted(casualties.length, 'build')}.`, ...sentences].join(' ');
}

/** A controller that is down, and the brake, which stands for all the controllers that it holds. */
@Injectable()
export class ControllerOutageAlerts {
  constructor(
    alertEvaluator: AlertEvaluator,
    events: EventCenter,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    const nudges = [
      alertEvaluator.register({
        kind: 'controller.down',
        find: (open) => this.findDown(open),
        allClear: (alert) => this.backUp(alert),
      }),
      alertEvaluator.register({ kind: 'fleet.braked', find: () => this.findBrake(), allClear: () => this.released() }),
    ];
    for (const nudge of nudges) events.on('controller.down', nudge);
  }

  private standings(): Promise<Standing[]> {
    return this.database.rows(
      `SELECT id, name, state, problem, downSince, braked,
         EXISTS (SELECT 1 FROM operation_steps s WHERE s.controllerId = c.id AND s.phase = 'restarting') AS restarting
       FROM controllers c ORDER BY nameKey`,
    );
  }

  private async findDown(open: ReadonlySet<string>): Promise<AlertFinding[]> {
    return (await this.standings())
      .filter(({ id, state, braked, restarting }) =>
        open.has(String(id)) ? state !== 'up' : state === 'down' && !braked && !Number(restarting),
      )
      .map((it) => ({ subject: String(it.id), name: it.name, describe: () => this.describeDown(it) }));
  }

  private async describeDown({ id, name, problem, downSince }: Standing): Promise<AlertText> {
    const casualties = await this.database.rows<InterruptedAttempt>(
      `SELECT a.buildId, a.sentAt, a.openOn, b.onLoss, b.stopReason,
         (SELECT COUNT(*) FROM attempts e WHERE e.buildId = a.buildId AND e.number < a.number AND e.status = 'lost') AS losses
       FROM (
         SELECT id FROM attempts FORCE INDEX (open_attempts) WHERE openOn = ? AND outcome IS NULL
         UNION SELECT id FROM attempts FORCE INDEX (by_ending)
         WHERE status IN ('lost', 'withdrawn') AND finishedAt >= ? AND controllerId = ?
       ) hit STRAIGHT_JOIN attempts a ON a.id = hit.id STRAIGHT_JOIN builds b ON b.id = a.buildId ORDER BY a.buildId`,
      [id, downSince, id],
    );
    return {
      title: `Controller ${quoted(name)} is down`,
      detail: `Cause: ${oneLine(problem ?? 'unknown')}. ${describeInterruptedAttempts(casualties)}`,
      action:
        "Restart Jenkins, or mend the way to it; it is taken back by itself. If it won't return, end its waiting onLoss: never builds with POST /api/v1/builds/{id}/settle, and remove it.",
    };
  }

  private async backUp({ subject, name, openedAt }: OpenAlert): Promise<AllClearText> {
    const [known] = await this.database.rows<{ drained: number }>('SELECT drained FROM controllers WHERE id = ?', [
      Number(subject),
    ]);
    if (!known)
      return { title: `Controller ${quoted(name)} was removed`, detail: 'It is no longer part of the fleet.' };
    return {
      title: `Controller ${quoted(name)} is back`,
      detail: `It was down for ${durationText(this.clock.msSince(openedAt))}. Its builds have been accounted for.${known.drained ? ' It is drained, so it gets no new ones.' : ''}`,
    };
  }

  private async findBrake(): Promise<AlertFinding[]> {
    const fleet = await this.standings();
    if (!fleet.some(({ braked }) => braked)) return [];
    return [{ subject: 'fleet', name: 'fleet', describe: () => this.describeBrake(fleet) }];
  }

  private async describeBrake(fleet: Standing[]): Promise<AlertText> {
    // The verdicts fall one by one, so some of the silent ones are still only suspect.
    const silent = fleet.filter(({ state, braked }) => braked || state === 'suspect');
    const [held] = await this.database.rows<{ count: number }>(
      'SELECT COUNT(*) AS count FROM attempts WHERE openOn IN (?) AND sentAt IS NOT NULL',
      [silent.map(({ id }) => id)],
    );
    return {
      title: `${silent.length} of ${fleet.length} controllers fell silent together`,
      detail: `They are ${listed(silent.map(({ name }) => quoted(name)))}. The fault is more likely in the network, so reruns are held back: ${counted(Number(held?.count), 'build')} there will wait for their return, or for lossTimeout.`,
      action:
        'Check the network between the scheduler and the controllers. If they are really gone, POST /api/v1/builds/{id}/settle ends or requeues a build sooner.',
    };
  }

  private async released(): Promise<AllClearText> {
    const down = (await this.standings()).filter(({ state }) => state === 'down');
    return {
      title: 'Reruns are no longer held back',
      detail:
        down.length > 0
          ? `Still down, each with an alert of its own: ${listed(down.map(({ name }) => quoted(name)))}.`
          : 'No controller is down any more, and their builds have been accounted for.',
    };
  }
}
