import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { ControllerObservation, JenkinsQueueItem, RunningExecution } from '../../jenkins/client/controller-calls';
import { type ExecutionRef, sameExecution } from '../../jenkins/syntax/job-name';

export interface ClassifiedExecutions {
  /** Slots that are taken beyond those of the open attempts. */
  otherLoad: number;
  /** Ours, and of no open attempt; or a replay of one that has its execution. */
  staleExecutions: RunningExecution[];
  staleItems: JenkinsQueueItem[];
  /** Of no open attempt, whoever started them. */
  foreignExecutions: ExecutionRef[];
}

type Counted = Pick<Attempt, 'marker' | 'job' | 'slots' | 'executionNumber'>;

/** Sorts what a controller shows. `prefix` begins our markers, and `justClosed` were still open when it was asked. */
export function classifyExecutions(
  { running, queue }: Pick<ControllerObservation, 'running' | 'queue'>,
  open: Counted[],
  prefix: string,
  justClosed: Counted[],
): ClassifiedExecutions {
  const isOf = ({ marker, ref }: RunningExecution, { executionNumber: number, ...attempt }: Counted) =>
    marker
      ? marker === attempt.marker && (!number || number === ref?.number)
      : Boolean(ref && number && sameExecution(ref, { job: attempt.job, number }));
  const ours = (marker: string | null) => marker?.startsWith(prefix) ?? false;
  const census: ClassifiedExecutions = { otherLoad: 0, staleExecutions: [], staleItems: [], foreignExecutions: [] };
  for (const execution of running) {
    if (justClosed.some((attempt) => isOf(execution, attempt))) continue;
    const attempt = open.find((each) => isOf(execution, each));
    census.otherLoad += attempt ? Math.max(0, execution.executors - attempt.slots) : Math.max(1, execution.executors);
    if (!attempt && ours(execution.marker)) census.staleExecutions.push(execution);
    if (!attempt && execution.ref) census.foreignExecutions.push(execution.ref);
  }
  // The queue is read before the executors, so an item that was about to run may show in both.
  const unstarted = open.filter(({ executionNumber }) => !executionNumber);
  const awaited = ({ marker }: JenkinsQueueItem) =>
    [...unstarted, ...justClosed].some((attempt) => attempt.marker === marker);
  census.staleItems = queue.filter((item) => ours(item.marker) && !awaited(item));
  return census;
}
