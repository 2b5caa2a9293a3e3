import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { type ControllerObservation, type RunningExecution, slotsHeldBy } from '../../jenkins/client/controller-calls';
import type { JenkinsQueueItem } from '../../jenkins/client/queue-items';
import { type ExecutionRef, sameExecution } from '../../jenkins/syntax/job-name';

export interface ClassifiedExecutions {
  /** Slots that are taken beyond those of the open attempts. */
  otherLoad: number;
  /** These have our marker, but their attempt is closed or has another execution already. */
  staleExecutions: RunningExecution[];
  staleItems: JenkinsQueueItem[];
  /** The executions of no open attempt, whoever started them. */
  foreignExecutions: ExecutionRef[];
}

type AttemptIdentity = Pick<Attempt, 'marker' | 'job' | 'slots' | 'executionNumber'>;

/** Sorts what a poll shows by whose it is. `prefix` begins our markers, and `justClosed` were still open when the poll was sent. */
export function classifyExecutions(
  { running, queue, hasAgents }: Pick<ControllerObservation, 'running' | 'queue'> & { hasAgents: boolean },
  open: AttemptIdentity[],
  prefix: string,
  justClosed: AttemptIdentity[],
): ClassifiedExecutions {
  const belongsTo = ({ marker, ref }: RunningExecution, { executionNumber: number, ...attempt }: AttemptIdentity) =>
    marker
      ? marker === attempt.marker && (!number || number === ref?.number)
      : Boolean(ref && number && sameExecution(ref, { job: attempt.job, number }));
  const ours = (marker: string | null) => marker?.startsWith(prefix) ?? false;
  const result: ClassifiedExecutions = { otherLoad: 0, staleExecutions: [], staleItems: [], foreignExecutions: [] };
  for (const execution of running) {
    if (justClosed.some((attempt) => belongsTo(execution, attempt))) continue;
    const attempt = open.find((each) => belongsTo(execution, each));
    result.otherLoad += attempt ? Math.max(0, execution.executors - attempt.slots) : slotsHeldBy(execution, hasAgents);
    if (!attempt && ours(execution.marker)) result.staleExecutions.push(execution);
    if (!attempt && execution.ref) result.foreignExecutions.push(execution.ref);
  }
  // The queue is read before the executors, so an item that was about to run may show in both.
  const unstarted = open.filter(({ executionNumber }) => !executionNumber);
  const awaited = ({ marker }: JenkinsQueueItem) =>
    [...unstarted, ...justClosed].some((attempt) => attempt.marker === marker);
  result.staleItems = queue.filter((item) => ours(item.marker) && !awaited(item));
  return result;
}
