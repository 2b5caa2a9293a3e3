import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import type { JobsOptions, Queue, Worker } from 'bullmq';
import { messageOf } from '../logging/log';
import type { Loop } from '../loops/loop';
import type { Loops } from '../loops/loops';
import type { Task, TaskItem, TaskOptions } from './task';
import type { TaskLease } from './task-lease';
import type { TaskLeasesService } from './task-leases.service';
import type { TaskTransport } from './task-transport';

const SWEEP_MS = 1000;
const SHUTDOWN_TIMEOUT_MS = 500;
/** This many workers failing in this time, while Redis answers, is a lasting fault such as a command that the ACL refuses. */
const FAILING_WORKERS = 3;
const FAILURES_KEPT_MS = 10_000;

/** An item has one such job at most, however many sweeps find it. BullMQ refuses an id that is a bare number. */
const onceFor = ({ id }: TaskItem): JobsOptions => ({ jobId: `item-${id}` });

/**
 * This instance's end of one kind of task: it adds BullMQ jobs, and runs a worker. A job only wakes a worker, which
 * then takes a lease in MySQL. So any job may be lost, doubled or dropped: the sweep adds one again for whatever is
 * still pending.
 */
export class TaskQueue {
  private readonly sweeps: Loop;
  private readonly runs = new Set<Promise<unknown>>();
  private readonly heldLeases = new Set<TaskLease>();
  private queue?: Queue<TaskItem>;
  private worker?: Worker<TaskItem, boolean>;
  private workerFailures: { at: number; cause: string }[] = [];
  private closed = false;

  constructor(
    private readonly options: TaskOptions,
    private readonly task: Task,
    private readonly transport: TaskTransport,
    private readonly leases: TaskLeasesService,
    loops: Loops,
  ) {
    this.sweeps = loops.onEveryInstance({ name: options.name, item: options.item, everyMs: SWEEP_MS }, () =>
      this.sweep(),
    );
  }

  /** Wakes a worker on any instance. Call it after the commit that records the work. It never fails or waits. */
  add(item: TaskItem): void {
    this.send([item], onceFor).catch(() => undefined);
  }

  sweepNow(): void {
    this.sweeps.wake();
  }

  /**
   * Stops the work under way and hands it to the other instances. Waits for neither Redis nor MySQL beyond a moment.
   */
  async close(): Promise<void> {
    this.closed = true;
    await this.worker?.pause(true);
    const stopping = [...[...this.heldLeases].map((lease) => lease.release()), ...this.runs];
    await Promise.race([Promise.allSettled(stopping), delay(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
    // Lets the worker report its jobs as done, so that they can be added again without waiting for their locks to run
    // out.
    await nextTurn();
    await Promise.allSettled([this.worker?.close(true), this.queue?.close()]);
  }

  private async sweep(): Promise<void> {
    const enabled = !this.transport.onStandby && (await this.task.isEnabled());
    if (this.closed) return;
    const hasRedis = this.transport.usable;
    if (enabled && hasRedis) this.keepWorkerOpen();
    else await this.worker?.close(true);
    if (!enabled) return;
    const failure = hasRedis && this.workerFailures.length >= FAILING_WORKERS && this.workerFailures.at(-1);
    const items = this.runs.size < this.options.concurrency ? await this.findStartable() : [];
    if (hasRedis && !failure) return this.send(items, onceFor);
    // No job would reach a worker, and what is owed must not wait for Redis.
    for (const item of items)
      this.process(item).then(
        (ran) => ran && this.sweepNow(),
        // An outage is logged where it is noticed, and a later sweep finds the item again.
        () => undefined,
      );
    if (failure) throw new Error(`BullMQ's worker keeps failing: ${failure.cause}`);
  }

  /** A worker closes at its first error. */
  private keepWorkerOpen(): void {
    this.workerFailures = this.workerFailures.filter(({ at }) => performance.now() - at < FAILURES_KEPT_MS);
    if (this.worker && !this.worker.closing) return;
    this.worker = this.transport
      .openWorker(this.options, (item) => this.process(item))
      // An item that has ended leaves room for the next of its group.
      .on('completed', (_job, ran) => ran && this.sweepNow())
      .once('error', (error) => {
        if (this.transport.usable) this.workerFailures.push({ at: performance.now(), cause: messageOf(error) });
      });
  }

  /** Enough due items to fill one instance, leaving out those that could get no lease now. */
  private async findStartable(): Promise<TaskItem[]> {
    const { queue, concurrency, groupLimit } = this.options;
    const taken = (await this.leases.underWay(queue)).map(({ itemId, groupId }) => ({ id: itemId, groupId }));
    const isFull = ({ groupId }: TaskItem) => taken.filter((item) => item.groupId === groupId).length >= groupLimit;
    const startable: TaskItem[] = [];
    for (let more = true; more && startable.length < concurrency;) {
      const ids = [...taken.map(({ id }) => id), ...this.sweeps.setAside.map(Number)];
      const due = await this.task.findDue(
        { ids, groupIds: taken.filter(isFull).map(({ groupId }) => groupId) },
        concurrency,
      );
      more = due.length === concurrency;
      for (const item of due) {
        if (isFull(item)) continue;
        taken.push(item);
        startable.push(item);
      }
    }
    return startable;
  }

  private async send(items: TaskItem[], optionsOf: (item: TaskItem) => JobsOptions): Promise<void> {
    if (items.length === 0 || this.closed || !this.transport.usable) return;
    this.queue ??= this.transport.openQueue(this.options);
    await this.queue.addBulk(items.map((item) => ({ name: this.options.queue, data: item, opts: optionsOf(item) })));
  }

  /** Returns whether the item was worked on. Runs outlive a worker that lost Redis, so they are counted here too. */
  private async process(item: TaskItem): Promise<boolean> {
    if (this.closed || this.runs.size >= this.options.concurrency || this.sweeps.isSetAside(item.id)) return false;
    const run = this.runWithLease(item);
    this.runs.add(run);
    return run.finally(() => this.runs.delete(run));
  }

  private async runWithLease(item: TaskItem): Promise<boolean> {
    const lease = await this.leases
      .acquire(this.options, item)
      .catch((error: unknown) => this.sweeps.failed(item, error));
    if (!lease) return false;
    this.heldLeases.add(lease);
    const result = await this.sweeps
      .attempt(item, async () => {
        if (this.closed) return undefined;
        // Work that was cut off with its lease has not failed.
        return this.task.run(item.id, lease).catch((error: Error) => (lease.held ? Promise.reject(error) : undefined));
      })
      .finally(() => lease.release().then(() => this.heldLeases.delete(lease)));
    const retryInMs = result?.retryInMs;
    // A retry's job has no id of ours: if a clock that is set back holds it up, it must not keep the sweep from adding
    // another.
    if (retryInMs !== undefined) await this.send([item], () => ({ delay: Math.ceil(retryInMs) + 1 }));
    return result !== undefined;
  }
}
