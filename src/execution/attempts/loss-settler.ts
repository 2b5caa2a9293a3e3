import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { OpenAttempt } from '../../builds/lifecycle/attempt.entity';
import { Controller } from '../../fleet/controllers/controller.entity';
import type { Retries } from '../../platform/loops/retries';
import type { Duty } from './duty';

type Outage = Pick<Controller, 'name' | 'problem' | 'braked'> & { downForMs: number };

/** What becomes of an open attempt on a controller that is down. Null while it is to wait. */
export function endingWhenDown(
  { sentAt, onLoss, outcome }: Pick<OpenAttempt, 'sentAt' | 'onLoss' | 'outcome'>,
  { name, problem, braked, downForMs }: Outage,
  lossTimeout: number,
): AttemptEnding | null {
  if (!sentAt) return { kind: 'withdrawn', reason: `${name} went down before it was sent` };
  if (outcome || (onLoss === 'rerun' && !braked)) return { kind: 'lost', reason: `${name} went down (${problem})` };
  if (downForMs < lossTimeout * 1000) return null;
  return { kind: 'lost', reason: `${name} has been down for the job's lossTimeout of ${lossTimeout} s` };
}

/** Closes the attempts that controllers which are down can no longer be asked about. */
export async function settleLosses(duty: Duty, retries: Retries): Promise<void> {
  const { term, fleet, builds, broken, versions, lifecycle, clock } = duty;
  const down = (await fleet.all()).filter(({ state }) => state === 'down').map(({ id }) => id);
  if (down.length === 0) return;
  for (const attempt of await builds.openAttempts({ controllerIds: down })) {
    const controller = await fleet.get(attempt.controllerId);
    if (controller?.state !== 'down') continue;
    const outage = { ...controller, downForMs: clock.msSince(controller.downSince ?? clock.now()) };
    await retries.attempt(broken.asLoopItem(term, attempt.buildId, 'record the loss of its controller'), async () => {
      const ending = endingWhenDown(attempt, outage, (await versions.get(attempt.versionId)).policy.lossTimeout);
      if (ending) await term.transaction((tx) => lifecycle.closeAttempt(tx, attempt, ending));
    });
  }
}
