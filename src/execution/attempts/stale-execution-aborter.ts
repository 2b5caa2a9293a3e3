import { Injectable } from '@nestjs/common';
import { AttemptMarkers } from '../../builds/lifecycle/attempt-markers';
import { EventCenter } from '../../events/event-center';
import type { PollResult } from '../../health/poll-observer';
import type { RunningExecution } from '../../jenkins/client/controller-calls';
import type { JenkinsQueueItem } from '../../jenkins/client/queue-items';
import { Settings } from '../../platform/config/settings';
import type { Term } from '../../platform/leadership/term';
import { Log } from '../../platform/logging/log';
import { ExecutionStopper } from './execution-stopper';
import type { TrackedController } from './reconciler-state';

/** Stops the executions, and cancels the queue items, that carry our marker and are known to be of no open attempt. */
@Injectable()
export class StaleExecutionAborter {
  constructor(
    private readonly markers: AttemptMarkers,
    private readonly events: EventCenter,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async abort(
    term: Term,
    { client, controller }: PollResult,
    state: TrackedController,
    executions: RunningExecution[],
    items: JenkinsQueueItem[],
  ): Promise<void> {
    const isStale = async (marker: string, number: number | null, what: string) => {
      if (await this.markers.isStale(marker, number)) return true;
      if (controller.approved)
        this.events.record('metric.unknownExecution', {
          controllerId: controller.id,
          controller: controller.name,
          marker,
          what,
        });
      return false;
    };
    const known = state.stoppers;
    state.stoppers = new Map();
    for (const { id, marker } of items) {
      if (!marker || !(await isStale(marker, null, `queue item ${id}`))) continue;
      // Jenkins reuses queue ids after a restart, so the item is read again just before it is cancelled.
      const item = await client.executions.queueItem(id);
      if (item?.marker === marker && !item.number && term.active) await client.executions.cancelQueueItem(id);
    }
    for (const { ref, marker } of executions) {
      if (!ref || !marker || !(await isStale(marker, ref.number, `${ref.job} #${ref.number}`))) continue;
      const key = `${marker}/${ref.number}`;
      const stopper = known.get(key) ?? new ExecutionStopper(this.settings.env.JSCHED_STOP_GRACE_MS);
      state.stoppers.set(key, stopper);
      const execution = await client.executions.get(ref);
      if (execution?.marker !== marker || execution.result || !term.active) continue;
      if (await stopper.stopOrEscalate(client, ref, true))
        this.log.warn('stopping a stale execution', { controller: controller.name, ...ref, marker });
    }
  }
}
