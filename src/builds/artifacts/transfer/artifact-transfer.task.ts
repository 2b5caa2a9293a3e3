import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../../events/event-center';
import { Settings } from '../../../platform/config/settings';
import { Clock } from '../../../platform/database/clock';
import { Leadership } from '../../../platform/leadership/leadership';
import { PerTerm } from '../../../platform/leadership/per-term';
import type { Task, TaskItem } from '../../../platform/tasks/task';
import type { TaskLease } from '../../../platform/tasks/task-lease';
import type { TaskQueue } from '../../../platform/tasks/task-queue';
import { TaskQueues } from '../../../platform/tasks/task-queues';
import type { Attempt } from '../../lifecycle/attempt.entity';
import { ArtifactTransfersRepository } from '../records/artifact-transfers.repository';
import { ArtifactStore } from '../store/artifact-store';
import { TransferRunner } from './transfer-runner';
import { TransferAlerts } from './transfer.alerts';

/**
 * The task that works off pending transfers. Its items are attempts, grouped by controller, so a slow controller stops
 * no other.
 */
@Injectable()
export class ArtifactTransferTask implements Task {
  private readonly queue: TaskQueue;
  /** Without a store: whether transfers may be left from a time when there was one. */
  private readonly leftovers = new PerTerm(() => ({ possible: true }));

  constructor(
    queues: TaskQueues,
    settings: Settings,
    private readonly transfers: ArtifactTransfersRepository,
    private readonly runner: TransferRunner,
    private readonly store: ArtifactStore,
    private readonly alerts: TransferAlerts,
    private readonly leadership: Leadership,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {
    const concurrency = settings.env.JSCHED_ARTIFACT_PARALLEL;
    const limits = { concurrency, groupLimit: Math.ceil(concurrency / 2) };
    this.queue = queues.register(
      { queue: 'artifact-transfers', name: 'copying artifacts', item: 'attempt', ...limits },
      this,
    );
  }

  /** Call it once the attempt's pending transfer is committed. */
  wakeWorker({ id, controllerId }: Pick<Attempt, 'id' | 'controllerId'>): void {
    this.queue.add({ id, groupId: controllerId });
  }

  /**
   * An instance without the installation's store can only fail a transfer, so it takes none unless it leads. The leader
   * does, so that transfers show why they wait, or are given up, when no instance has the store.
   */
  async isEnabled(): Promise<boolean> {
    const term = this.leadership.currentTerm;
    if (this.store.configured) return !this.store.mismatched || term !== undefined;
    if (!term) return false;
    const leftovers = this.leftovers.of(term);
    leftovers.possible &&= await this.transfers.anyPending();
    if (leftovers.possible) this.alerts.start();
    return leftovers.possible;
  }

  findDue(except: { ids: number[]; groupIds: number[] }, limit: number): Promise<TaskItem[]> {
    return this.transfers.findDue(except, limit);
  }

  async run(attemptId: number, lease: TaskLease): Promise<{ retryInMs?: number }> {
    const transfer = await this.transfers.find(attemptId);
    if (transfer?.status !== 'pending' || !transfer.dueAt || transfer.dueAt > this.clock.now()) return {};
    const { status, retryInMs } = await this.runner.run({ transfer, lease });
    const { jobId, discardable } = transfer;
    if (status !== 'pending') this.events.emit('artifacts.transferEnded', { jobId, status, discardable });
    return { retryInMs };
  }
}
