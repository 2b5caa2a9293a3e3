import type { BusyExecutor, RunPart } from '../model/built-in-node';
import type { Jenkins } from '../model/jenkins';
import { Interruption, type RunThread } from './run-thread';

const STILL_WAITING_MS = 15_000;
const CANCELLED = {
  causeClass: 'org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$QueueTaskCancelled',
  reportAtEnd: true,
};

/** Queues a part of a run, and holds an executor while it works. */
export async function withExecutor<T>(jenkins: Jenkins, thread: RunThread, part: RunPart, work: () => Promise<T>) {
  const { queue, node, lifetime, questions } = jenkins;
  let executor: BusyExecutor | undefined;
  await thread.wait<void>((resolve, reject) => {
    const item = queue.schedulePart(part, (given) => {
      executor = given;
      if (given) resolve();
      else reject(new Interruption('Queue task was cancelled', 'ABORTED', 'user', CANCELLED));
    });
    const cancelNotice = lifetime.after(STILL_WAITING_MS, () => {
      part.run.say(`Still waiting to schedule task\n${queue.why(item)}`);
    });
    questions.changed();
    return () => {
      cancelNotice();
      queue.cancel(item);
      questions.changed();
    };
  }, 'executor');
  if (!executor) {
    // A resumed Pipeline takes back the executor it had, under a new queue id.
    executor = { part };
    node.busyExecutors.add(executor);
    queue.takeId();
  }
  try {
    return await work();
  } finally {
    queue.release(executor);
  }
}
