import { durationText } from '../../../platform/text/words';
import type { ObservedPod } from '../kubernetes/observed-pod';
import { isBusyPod, podStateOf, type PoolMember, type PoolState } from '../pool';

/** Longer than a request to make a pod may take. */
const CREATION_TIMEOUT_MS = 15_000;
/** A lost controller stays this long, for its alert and for its executions to be aborted. */
const LINGER_MS = 3000;

export type PodAction =
  /** The pod's controller is up for the first time. */
  | { kind: 'markReady' }
  /** Lift the pool's drain. */
  | { kind: 'resume' }
  /** Take the pod out of its pool. `retireIfEmpty` first asks Jenkins whether it runs anything. */
  | { kind: 'retire' | 'retireIfEmpty' }
  /** Count a failed start against the pool, and retire the pod. */
  | { kind: 'fail'; cause: string }
  /** The pod is lost: take its controller down at once. */
  | { kind: 'markGone'; cause: string }
  /** The lost pod has stopped: close the attempts that were open on its controller. */
  | { kind: 'closeAttempts' };

/** Why a pod's controller isn't up yet. */
export function whyNotReady({ joined, note, refusal }: PoolMember): string {
  if (joined) return `its controller is ${joined.state}${joined.problem ? ` (${joined.problem})` : ''}`;
  return note ?? (refusal ? `its hook was turned away: ${refusal}` : "its hook hasn't registered");
}

function actionForLostPod(member: PoolMember, pod: ObservedPod | undefined, now: number): PodAction | null {
  const { joined, readyAt, builds } = member;
  const loss = pod?.loss ?? 'was deleted';
  const end: PodAction = member.uid && !readyAt ? { kind: 'fail', cause: `it ${loss}` } : { kind: 'retire' };
  if (!joined) return end;
  if (!joined.gone) return { kind: 'markGone', cause: `its pod ${loss}` };
  if (joined.state !== 'down') return null;
  // While the pod is being stopped, Jenkins may still finish a build that must not run again.
  if (builds > 0) return !pod || pod.ended ? { kind: 'closeAttempts' } : null;
  return now - (joined.downSince?.getTime() ?? 0) >= LINGER_MS ? end : null;
}

/** The next action for one pod, whatever the pool's size. `pod` is undefined if Kubernetes doesn't list it. */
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
  if (!readyAt && (joined?.state === 'up' || member.builds > 0)) return { kind: 'markReady' };
  if (!readyAt) {
    const cause = `it was not ready after ${durationText(pool.startTimeout * 1000)}: ${whyNotReady(member)}`;
    return isOverdue(createdAt) ? { kind: 'fail', cause } : null;
  }
  // An operator has removed its controller from the fleet.
  if (!joined) return { kind: 'retire' };
  if (joined.maintenance) return null;
  const draining = podStateOf(member) === 'draining';
  if (joined.state === 'down')
    return member.builds === 0 && isOverdue(joined.downSince ?? createdAt) ? { kind: 'retire' } : null;
  if (draining && !isBusyPod(member)) return { kind: 'retireIfEmpty' };
  // A build was placed there just before the drain, so the pod is needed after all.
  return draining && member.drainCause === 'idle' ? { kind: 'resume' } : null;
}
