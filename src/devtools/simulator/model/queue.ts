import type { Cancel } from '../clock';
import { type ParameterValue, sameValues } from '../config/parameters';
import type { BusyExecutor, RunPart } from './built-in-node';
import type { Cause } from './causes';
import { estimatedDuration } from './history';
import type { Item } from './item';
import type { Jenkins } from './jenkins';
import type { Run } from './run';
import { timeSpan } from './time-span';

const SAVE_DELAY_MS = 60_000;
const LEFT_ITEM_LIFE_MS = 300_000;

export interface QueueItem {
  id: number;
  job: Item;
  parameters?: ParameterValue[];
  causes: Cause[];
  since: number;
  dueAt: number;
  stage: 'waiting' | 'blocked' | 'buildable' | 'left';
  part?: RunPart;
  /** Called with the executor that a part was given, or with none if the part was cancelled. */
  onLeft?: (executor?: BusyExecutor) => void;
  leftAt?: number;
  cancelled?: boolean;
  run?: Run;
}

interface SavedQueue {
  lastId: number;
  items: (Pick<QueueItem, 'id' | 'parameters' | 'causes' | 'since' | 'dueAt'> & { jobId: string })[];
}

/** Jenkins' build queue, with its merging of equal items and its delayed saving. */
export class Queue {
  private readonly live = new Map<number, QueueItem>();
  private readonly left = new Map<number, QueueItem>();
  private lastId = 0;
  private cancelSave?: Cancel;
  private cancelWake?: Cancel;
  private passPending = false;

  constructor(private readonly jenkins: Jenkins) {}

  /** The saved file is used once, so after two crashes in a row the ids start again from 1. */
  load(): void {
    const { storage, items } = this.jenkins;
    const saved = storage.load<SavedQueue>('queue');
    storage.remove('queue');
    this.lastId = saved?.lastId ?? 0;
    for (const { jobId, ...item } of saved?.items ?? []) {
      const job = items.withId(jobId);
      if (job) this.live.set(item.id, { ...item, job, stage: 'waiting' });
    }
    this.maintain();
  }

  save(): void {
    this.cancelSave?.();
    this.cancelSave = undefined;
    const items = [...this.live.values()]
      .filter((item) => !item.part && !this.jenkins.hookParts.keepsUnsaved(item))
      .map(({ id, job, parameters, causes, since, dueAt }) => {
        return { id, jobId: job.record.id, parameters, causes, since, dueAt };
      });
    this.jenkins.storage.save('queue', { lastId: this.lastId, items } satisfies SavedQueue);
  }

  /** In the order of Jenkins' API, which has the buildable ones newest first. */
  list(): QueueItem[] {
    const at = (stage: QueueItem['stage']) => [...this.live.values()].filter((item) => item.stage === stage);
    return [...at('waiting').sort((a, b) => a.dueAt - b.dueAt), ...at('blocked'), ...at('buildable').reverse()];
  }

  itemsOf(job: Item): QueueItem[] {
    return this.list().filter((item) => item.job === job && !item.part);
  }

  find(id: number): QueueItem | undefined {
    this.forgetOldItems();
    return this.live.get(id) ?? this.left.get(id);
  }

  takeId(): number {
    return ++this.lastId;
  }

  schedule(job: Item, parameters: ParameterValue[] | undefined, cause: Cause, delayMs: number) {
    const dueAt = this.jenkins.lifetime.now() + delayMs;
    for (const item of this.live.values()) {
      if (item.job !== job || item.part || !sameValues(item.parameters, parameters)) continue;
      item.causes.push(cause);
      if (item.stage === 'waiting') item.dueAt = dueAt;
      this.maintain();
      return { item, merged: true };
    }
    return { item: this.add({ job, parameters, causes: [cause], dueAt }), merged: false };
  }

  schedulePart(part: RunPart, onLeft: (executor?: BusyExecutor) => void): QueueItem {
    return this.add({ job: part.run.job, part, onLeft, causes: [], dueAt: this.jenkins.lifetime.now() });
  }

  cancel(item: QueueItem): void {
    if (item.stage === 'left') return;
    item.cancelled = true;
    this.leave(item);
    item.onLeft?.();
  }

  release(executor: BusyExecutor): void {
    this.jenkins.node.busyExecutors.delete(executor);
    this.maintain();
  }

  /** Asks for a pass over the queue. */
  maintain(): void {
    if (this.passPending) return;
    this.passPending = true;
    this.jenkins.lifetime.after(0, () => this.pass());
  }

  why(item: QueueItem): string | null {
    const { lifetime, node } = this.jenkins;
    if (item.stage === 'left') return null;
    if (item.stage === 'waiting') {
      const remaining = item.dueAt - lifetime.now();
      return remaining > 0 ? `In the quiet period. Expires in ${timeSpan(remaining)}` : 'Finished waiting';
    }
    if (this.waitsForItsJob(item)) return this.inProgressMessage(item.job);
    if (this.waitsForShutdown(item)) return 'Jenkins is about to shut down';
    const label = labelOf(item);
    if (node.hasFreeExecutor && !node.matches(label, item.part)) return `‘Jenkins’ doesn’t have label ‘${label}’`;
    return 'Waiting for next available executor';
  }

  isStuck(item: QueueItem): boolean {
    const { node } = this.jenkins;
    return item.stage === 'buildable' && (node.offline !== undefined || !node.matches(labelOf(item), item.part));
  }

  private add(details: Omit<QueueItem, 'id' | 'since' | 'stage'>): QueueItem {
    const item: QueueItem = { ...details, id: this.takeId(), since: this.jenkins.lifetime.now(), stage: 'waiting' };
    this.live.set(item.id, item);
    this.changed();
    return item;
  }

  private leave(item: QueueItem): void {
    item.stage = 'left';
    item.leftAt = this.jenkins.lifetime.now();
    this.live.delete(item.id);
    this.left.set(item.id, item);
    this.forgetOldItems();
    this.changed();
  }

  private changed(): void {
    this.cancelSave ??= this.jenkins.lifetime.after(SAVE_DELAY_MS, () => this.save());
    this.maintain();
  }

  private pass(): void {
    const { lifetime } = this.jenkins;
    this.passPending = false;
    let wakeAt = Infinity;
    for (const item of this.live.values()) {
      if (item.dueAt > lifetime.now()) wakeAt = Math.min(wakeAt, item.dueAt);
      else this.advance(item);
    }
    this.cancelWake?.();
    if (wakeAt < Infinity) this.cancelWake = lifetime.after(wakeAt - lifetime.now(), () => this.maintain());
  }

  private advance(item: QueueItem): void {
    const { node, runs, questions } = this.jenkins;
    const flyweight = item.job.flyweight && !item.part;
    const shuttingDown = this.waitsForShutdown(item);
    item.stage = this.waitsForItsJob(item) || (flyweight && shuttingDown) ? 'blocked' : 'buildable';
    if (item.stage === 'blocked' || shuttingDown) return;
    if (!(flyweight || node.hasFreeExecutor || questions.addsExecutorFor(item))) return;
    if (!node.matches(labelOf(item), item.part)) return;
    // For a task that needs no executor, Jenkins tries any label but the built-in node's own on agents only.
    if (flyweight && item.job.kind.name === 'matrix' && !['', 'built-in'].includes(labelOf(item))) return;
    const executor: BusyExecutor = { part: item.part };
    if (!flyweight) node.busyExecutors.add(executor);
    this.leave(item);
    if (item.onLeft) item.onLeft(executor);
    else void runs.start(item, executor);
  }

  private waitsForItsJob({ job, part }: QueueItem): boolean {
    return !part && job.active > 0 && !job.concurrent;
  }

  private waitsForShutdown({ part }: QueueItem): boolean {
    return this.jenkins.quietDown !== undefined && part?.configuration === undefined;
  }

  private inProgressMessage(job: Item): string {
    const last = job.runs.at(-1);
    const remaining = (last?.record.timestamp ?? 0) + estimatedDuration(job) - this.jenkins.lifetime.now();
    return `Build #${last?.number ?? 1} is already in progress (ETA: ${remaining > 0 ? timeSpan(remaining) : 'N/A'})`;
  }

  private forgetOldItems(): void {
    const oldest = this.jenkins.lifetime.now() - LEFT_ITEM_LIFE_MS;
    for (const { id, leftAt = 0 } of this.left.values()) {
      if (leftAt > oldest) return;
      this.left.delete(id);
    }
  }
}

export const labelOf = ({ part, job }: QueueItem) => part?.label ?? job.label;
