import type { V1Pod } from '@kubernetes/client-node';
import { oneLine } from '../../../platform/text/words';

/** What Kubernetes says of one of our pods. */
export interface ObservedPod {
  name: string;
  namespace: string;
  uid: string;
  version: string;
  /** The pod is being deleted. */
  deleted: boolean;
  /** None of its containers runs, or ever will. */
  ended: boolean;
  /** How the pod came to be deleted or ended, in words that follow "its pod". */
  loss: string | null;
  /** What keeps the pod from running. */
  trouble: string | null;
}

const joinParts = (...parts: (string | undefined)[]) => oneLine(parts.filter(Boolean).join(': '), 400);

function troubleOf({ status = {} }: V1Pod): string | null {
  const unplaced = status.conditions?.find(({ type, status: value }) => type === 'PodScheduled' && value === 'False');
  if (unplaced) return joinParts('no node takes it', unplaced.message ?? unplaced.reason);
  for (const { name, state } of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    const { waiting, terminated } = state ?? {};
    if (terminated?.exitCode)
      return joinParts(`its container ${name} exited with ${terminated.exitCode}`, terminated.reason);
    if (waiting && waiting.reason !== 'PodInitializing')
      return joinParts(`its container ${name} waits`, waiting.reason, waiting.message);
  }
  return status.phase === 'Pending' ? 'it is pending' : null;
}

export function observedPodOf(pod: V1Pod): ObservedPod {
  const {
    metadata: { name = '', namespace = '', uid = '', resourceVersion: version = '', deletionTimestamp } = {},
    status = {},
  } = pod;
  const [deleted, ended] = [Boolean(deletionTimestamp), status.phase === 'Failed' || status.phase === 'Succeeded'];
  const trouble = troubleOf(pod);
  // The condition alone is no loss: Kubernetes may still call the disruption off.
  const disruption = status.conditions?.find(
    ({ type, status: value }) => type === 'DisruptionTarget' && value === 'True',
  );
  const evicted = status.reason === 'Evicted' ? status : disruption;
  const ending = deleted ? 'was deleted' : joinParts('has ended', status.message ?? trouble ?? undefined);
  const loss = evicted ? joinParts('was evicted', evicted.message) : ending;
  return { name, namespace, uid, version, deleted, ended, loss: deleted || ended ? loss : null, trouble };
}
