import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Throttle } from '../../jenkins/job-xml/facts/order-rules';

/** A build's use of a controller's slots. Times are in milliseconds. */
export interface SlotUsage {
  controllerId: number;
  tenant: string;
  priority: number;
  slots: number;
  buildId: number;
  jobId: number;
  placedAt: number;
}

export type PastSlotUsage = SlotUsage & { endedAt: number };

/** An open attempt, starting or running, as placement sees it. */
export interface RunningAttempt extends SlotUsage, Pick<Attempt, 'versionId' | 'job' | 'workspace' | 'idleExecutors'> {
  /** Its concurrency group, with the limit that its job gives the group. */
  group: { key: string; limit: number } | null;
  /** Its job's, which names the categories that it counts in. */
  throttle: Throttle | undefined;
  /** It is a long build that has locked its controller. */
  locks: boolean;
  starting: boolean;
  /** Jenkins has yet to read the job's copy, or will read more of it. */
  readsCopy: boolean;
  /** The mean duration of its job's builds. */
  meanMs: number | null;
}
