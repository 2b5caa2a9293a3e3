import type { TaskLease } from './task-lease';

/** One piece of work that MySQL records as pending. */
export interface TaskItem {
  id: number;
  /** What the work depends on, such as a controller. */
  groupId: number;
}

export interface TaskOptions {
  /** The name of its BullMQ queue, without a colon. */
  queue: string;
  /** What is being done and what the items are, for logs and metrics, as a loop has them. */
  name: string;
  item: string;
  /** How many items one instance works on at a time. */
  concurrency: number;
  /** How many items of one group all instances together work on at a time, so that a slow group stops no other. */
  groupLimit: number;
}

/**
 * A kind of background work that any instance may do. Its own table records what is pending; Redis only wakes the workers.
 */
export interface Task {
  /** Asked at every sweep. While it is false, this instance has no worker and reads nothing. */
  isEnabled(): boolean | Promise<boolean>;

  /** Up to `limit` items that are due now, the longest due first. */
  findDue(except: { ids: number[]; groupIds: number[] }, limit: number): Promise<TaskItem[]>;

  /**
   * Does the work if the item is still due, and writes only through `lease.transaction`. It must be safe to repeat
   * after an interruption at any point. If it leaves the item due later, it says when. If it throws, the item is set
   * aside for a while.
   */
  run(id: number, lease: TaskLease): Promise<{ retryInMs?: number }>;
}
