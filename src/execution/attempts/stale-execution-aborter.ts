import type { JenkinsQueueItem, RunningExecution } from '../../jenkins/client/controller-calls';
import type { PollResult } from '../../health/poll-observer';
import type { Duty } from './duty';
import { ExecutionStopper } from './execution-stopper';

/** Ends, on one controller, what carries our marker and is known to be stale. */
export class StaleExecutionAborter {
  private stoppers = new Map<string, ExecutionStopper>();

  constructor(private readonly duty: Duty) {}

  async abort(
    { client, controller }: PollResult,
    executions: RunningExecution[],
    items: JenkinsQueueItem[],
  ): Promise<void> {
    const { term, markers, events, settings, log } = this.duty;
    const isStale = async (marker: string, number: number | null, what: string) => {
      if (await markers.isStale(marker, number)) return true;
      if (controller.approved)
        events.record('did.spare', { controllerId: controller.id, controller: controller.name, marker, what });
      return false;
    };
    const known = this.stoppers;
    this.stoppers = new Map();
    for (const { id, marker } of items) {
      if (!marker || !(await isStale(marker, null, `queue item ${id}`))) continue;
      // A queue id means something else after a restart, so it is read again just before.
      const item = await client.executions.queueItem(id);
      if (item?.marker === marker && !item.number && term.active) await client.executions.cancelQueueItem(id);
    }
    for (const { ref, marker } of executions) {
      if (!ref || !marker || !(await isStale(marker, ref.number, `${ref.job} #${ref.number}`))) continue;
      const key = `${marker}/${ref.number}`;
      const stopper = known.get(key) ?? new ExecutionStopper(settings.env.JSCHED_STOP_GRACE_MS);
      this.stoppers.set(key, stopper);
      const execution = await client.executions.get(ref);
      if (execution?.marker !== marker || execution.result || !term.active) continue;
      if (await stopper.stopOrEscalate(client, ref, true))
        log.warn('stopping a stale execution', { controller: controller.name, ...ref, marker });
    }
  }
}
