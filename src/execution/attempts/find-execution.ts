import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Execution } from '../../jenkins/client/execution-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { neverStarted } from './never-started';

/**
 * The execution, or else what became of the queue item: it was `cancelled`, is `leaving` the queue to run, or was `dropped` by a
 * restart before it ran. Null if neither is found.
 */
export type SearchResult = Execution | 'cancelled' | 'leaving' | 'dropped' | null;

/** Looks for an attempt's execution by the cheapest way that is known. Numbers and queue ids are reused, so the marker decides. */
export async function findExecution(
  client: JenkinsClient,
  attempt: Attempt,
  options: { restarted: boolean; thorough: boolean },
): Promise<SearchResult> {
  const { job, marker, executionNumber, queueId } = attempt;
  const byNumber = async (number: number) => {
    const execution = await client.executions.get({ job, number });
    return execution?.marker === marker ? execution : null;
  };
  if (executionNumber) return byNumber(executionNumber);
  const search = () => client.executions.findByMarker(job, marker, options.thorough);
  // An item that was replayed from `queue.xml` keeps its id, so an execution from before the restart is looked for first.
  const earlier = options.restarted ? await search() : null;
  if (earlier) return earlier;
  const item = queueId === null ? null : await client.executions.queueItem(queueId);
  if (item?.marker !== marker)
    return (await search()) ?? (options.restarted && (await neverStarted(client, attempt)) ? 'dropped' : null);
  if (item.cancelled) return 'cancelled';
  return (item.number ? await byNumber(item.number) : null) ?? 'leaving';
}
