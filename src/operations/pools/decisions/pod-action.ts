import { durationText } from '../../../platform/text/words';
import { DRAIN_REASONS, isBusyPod, type PoolMember, type PoolState, podStateOf } from '../pool';
import type { ObservedPod } from '../kubernetes/observed-pod';

/** Longer than a request to make a pod may take. */
const CREATION_TIMEOUT_MS = 15_000;
/** A lost controller stays this long, for its alert and for its executions to be aborted. */
const LINGER_MS = 3000;

export type PodAction =
  | { step: 'ready' | 'resume' | 'retire' }
  /** Retire it, unless Jenkins turns out to run something. */
  | { step: 'release' }
  /** `lose` takes its controller down, and `settle` closes what was open there. `fail` counts against the pool. */
  | { step: 'lose' | 'settle' | 'fail'; cause: string };

/** Why a pod's controller isn't up yet. */
export function whyNotReady({ joined, note, refusal }: PoolMember): string {
  if (joined) return `its controller is ${joined.state}${joined.problem ? ` (${joined.problem})` : ''}`;
  return note ?? (refusal ? `its hook was turned away: ${refusal}` : "its hook hasn't registered");
}

function actionForLostPod(member: PoolMember, pod: ObservedPod | undefined, now: number): PodAction | null {
  const { joined, readyAt, builds } = member;
  const loss = pod?.loss ?? 'was deleted';
  const end: PodAction = member.uid && !readyAt ? { step: 'fail', cause: `it ${loss}` } : { step: 'retire' };
  if (!joined) return end;
  if (!joined.gone) return { step: 'lose', cause: `its pod ${loss}` };
  if (joined.state !== 'down') return null;
  // While it is being stopped, Jenkins may still finish a build that must not run again.
  if (builds > 0) return !pod || pod.ended ? { step: 'settle', cause: joined.gone } : null;
  return now - (joined.downSince?.getTime() ?? 0) >= LINGER_MS ? end : null;
}

/** The next step for one pod, whatever the pool's size. `pod` is undefined if Kubernetes doesn't list it. */
export function nextPodAction(
  member: PoolMember,
  pod: ObservedPod | undefined,
  pool: PoolState,
  now: number,
): PodAction | null {
  const { joined, uid, createdAt, readyAt } = member;
  const isOverdue = (since: Date) => now - since.getTime() >= pool.startTimeout * 1000;
  if (!pod && !uid && now - createdAt.getTime() < CREATION_TIMEOUT_MS) return null;
  if (!pod || pod.loss || joined?.gone) return actionForLostPod(member, pod, now);
  if (!readyAt && (joined?.state === 'up' || member.builds > 0)) return { step: 'ready' };
  if (!readyAt) {
    const cause = `it was not ready after ${durationText(pool.startTimeout * 1000)}: ${whyNotReady(member)}`;
    return isOverdue(createdAt) ? { step: 'fail', cause } : null;
  }
  // An operator has removed it from the fleet.
  if (!joined) return { step: 'retire' };
  if (joined.maintenance) return null;
  const draining = podStateOf(member) === 'draining';
  if (joined.state === 'down')
    return member.builds === 0 && isOverdue(joined.downSince ?? createdAt) ? { step: 'retire' } : null;
  if (draining && !isBusyPod(member)) return { step: 'release' };
  // A build came just before the drain.
  return draining && joined.drain?.reason === DRAIN_REASONS.idle ? { step: 'resume' } : null;
}
