import type { JobStats } from '../../builds/job-stats/job-stats.service';
import type { SchedulingPolicy } from '../../jobs/scheduling-policy';
import type { Lane } from '../../queue/lane';

/** The build to place: the head of a lane, with its job's effective policy and statistics. */
export interface PlacementRequest extends Lane {
  policy: SchedulingPolicy;
  stats: JobStats;
}

/** How many slots each build of the lane takes. */
export const slotsOf = ({ version }: Lane): number => version.policy.slots;
