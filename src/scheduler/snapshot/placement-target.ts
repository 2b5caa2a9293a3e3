import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Controller, SlotReservation } from '../../fleet/controllers/controller.entity';
import type { SchedulingPolicy } from '../../jobs/scheduling-policy';
import type { Lane } from '../../queue/lane';
import type { FleetSnapshot } from './fleet-snapshot';

/** A build's stay on a controller. Times are milliseconds. */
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

/** What an open attempt means for placement. */
export interface RunningAttempt extends SlotUsage, Pick<Attempt, 'versionId' | 'job' | 'workspace'> {
  group: { key: string; limit: number } | null;
  locks: boolean;
  starting: boolean;
  /** Jenkins has yet to read the job, or will read more of it. */
  readsCopy: boolean;
  meanMs: number | null;
}

/** A controller and what runs on it. */
export interface PlacementTarget {
  controller: Controller;
  /** In the order in which they were placed. */
  running: RunningAttempt[];
  /** The last few that ended, newest first. */
  past: PastSlotUsage[];
  reservation: SlotReservation | null;
}

/** The head of a lane, and all that decides where it goes. */
export interface PlacementRequest extends Lane {
  policy: SchedulingPolicy;
  stats: JobStats;
}

/** Holds a build back from every controller. */
export interface Gate {
  /** The `waiting.reason` of a build that it holds back. */
  reason: string;
  objection(lane: Lane, snapshot: FleetSnapshot): string | null;
  /** Whether it holds back every build of the lane's tenant. Saying so only saves time. */
  blocksWholeTenant?(lane: Lane, snapshot: FleetSnapshot): boolean;
}

/** Holds a build back from one controller. */
export interface Filter {
  reason: string;
  /** Null if the build may start there; otherwise words that follow the controller's name. */
  objection(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): string | null;
  /** Whether its objection is one to every build of that tenant. Saying so only saves time. */
  blocksWholeTenant?(target: PlacementTarget, snapshot: FleetSnapshot): boolean;
  /** When to look again, for an objection that time alone may end. */
  endsAt?(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): number;
}

/** Chooses among the controllers that could take a build. The highest wins. */
export interface Score {
  rate(target: PlacementTarget, request: PlacementRequest, snapshot: FleetSnapshot): number;
  /** Why the winner won, in words that follow its name. */
  explanation: string;
}

export const slotsOf = ({ version }: Lane): number => version.policy.slots;

export const freeSlotsOf = ({ controller, running }: PlacementTarget): number =>
  running.reduce((free, { slots }) => free - slots, controller.executors - controller.otherLoad);

/** Whether the build's priority is so much higher that the other's wait has yet to make up for it. */
export const outranks = (
  { priority }: Lane,
  other: Pick<SlotReservation, 'priority' | 'since' | 'ageing'>,
  now: number,
): boolean => priority > other.priority && !hasAged(other.since, other.ageing, priority - other.priority, now);

/** The whole wait after which a build has made up for `steps` of priority. */
export const hasAged = (since: number, ageing: number, steps: number, now: number): boolean =>
  now - since >= steps * ageing * 1000;
