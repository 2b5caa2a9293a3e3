import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { BuildResult } from '../../builds/lifecycle/status';
import type { Execution, JenkinsResult } from '../../jenkins/client/execution-calls';

// Reads an attempt's ending from its finished execution. A restart of Jenkins can leave a result that looks like the build's own.

const RESULT_OF: Record<JenkinsResult, BuildResult> = {
  SUCCESS: 'succeeded',
  UNSTABLE: 'unstable',
  FAILURE: 'failed',
  NOT_BUILT: 'aborted',
  ABORTED: 'aborted',
};

/** Older Pipeline plugins end a run that they can't resume like any failed one, with these words. */
const NOT_RESUMED = /^(Creating placeholder flownodes because failed loading originals|\S+ Cannot resume build)/m;

export type FinishedExecution = Pick<Execution, 'durationMs' | 'interruption'> & { result: JenkinsResult };

export interface ExecutionCircumstances {
  pipeline: boolean;
  /** The controller has restarted since the execution was last seen. */
  restarted: boolean;
  /** The end of the execution's log, or null if that can't be read. */
  logTail: string | null;
}

function endedByRestart(
  { result, durationMs, interruption }: FinishedExecution,
  { pipeline, restarted, logTail }: ExecutionCircumstances,
): boolean {
  // A run that was saved unfinished is loaded as ABORTED, and by an older Jenkins as FAILURE.
  if (!pipeline) return restarted && (result === 'ABORTED' ? !interruption : result === 'FAILURE' && durationMs === 0);
  if (result === 'FAILURE' && restarted && NOT_RESUMED.test(logTail ?? '')) return true;
  if (result === 'FAILURE')
    return durationMs === 0 && (logTail === null ? restarted : !/^Finished: FAILURE\s*$/m.test(logTail));
  if (result !== 'ABORTED') return false;
  return logTail === null
    ? restarted && !interruption
    : logTail.includes('shutting down controller and build is marked to not resume');
}

/** The execution's result, or null if only its log can tell whether a restart of the controller caused it. */
export function certainResult(
  execution: FinishedExecution,
  circumstances: Omit<ExecutionCircumstances, 'logTail'>,
): BuildResult | null {
  const { result, durationMs, interruption } = execution;
  const doubtful = circumstances.pipeline
    ? (result === 'FAILURE' && (durationMs === 0 || circumstances.restarted)) || (result === 'ABORTED' && !interruption)
    : endedByRestart(execution, { ...circumstances, logTail: null });
  return doubtful ? null : RESULT_OF[result];
}

/** Tells a result that a script or a person gave from one that a restart of the controller left behind. */
export function endingOfExecution(
  execution: FinishedExecution,
  circumstances: ExecutionCircumstances,
  controller: string,
): AttemptEnding {
  if (endedByRestart(execution, circumstances)) return { kind: 'lost', reason: `${controller} restarted while it ran` };
  const result = RESULT_OF[execution.result];
  if (result !== 'aborted') return { kind: 'result', result };
  const words = execution.interruption ?? (execution.result === 'NOT_BUILT' ? 'Not built' : 'Aborted');
  return { kind: 'result', result, reason: `${controller} says: ${words}` };
}
