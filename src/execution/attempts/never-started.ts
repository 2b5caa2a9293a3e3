import { z } from 'zod';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';

// Proves from a job's build numbers that a queue item, which a restart of Jenkins has dropped, never ran.

const MOST_NUMBERS = 25;
/** The `earliestNumber` of an attempt whose run the hook numbers. The job's numbers prove nothing then, and the hook's ticket does. */
export const ANY_NUMBER = 0;

const ticket = z.object({ isUnused: z.boolean() });

/** The attempt's `earliestNumber`. Null if its item has left the queue meanwhile, and so may have a lower one. */
export async function readEarliestNumber(client: JenkinsClient, { job, marker }: Attempt): Promise<number | null> {
  const next = await client.jobs.nextBuildNumber(job);
  const { items } = await client.controller.queue();
  return items.some((item) => item.marker === marker) ? next : null;
}

/** Whether each number that the job has given out since the item was seen waiting belongs to another run. */
export async function neverStarted(client: JenkinsClient, attempt: Attempt): Promise<boolean> {
  const { job, marker, earliestNumber, executionNumber } = attempt;
  if (earliestNumber === null || executionNumber !== null) return false;
  if (earliestNumber === ANY_NUMBER)
    return (await client.hook.call('ticket', { job, marker }, ticket, { repeatable: true })).isUnused;
  const next = await client.jobs.nextBuildNumber(job);
  if (next === null || next < earliestNumber || next > earliestNumber + MOST_NUMBERS) return false;
  for (let number = earliestNumber; number < next; number++) {
    const execution = await client.executions.get({ job, number });
    if (!execution || execution.marker === marker) return false;
  }
  return true;
}
