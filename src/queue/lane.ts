import type { Events } from '../events/events';
import type { Requirements } from '../fleet/capabilities/capabilities';
import type { Need } from '../fleet/capabilities/needs';
import type { Job, JobVersion } from '../jobs/job.entity';
import { groupBy } from '../platform/util/group-by';
import { BUILD_IS_HELD, HELD_LANE_PREFIX, laneKeyOf } from './lane-key';

/** A waiting build, and when it was accepted. */
export interface QueuedBuild {
  id: number;
  since: number;
}

/** Waiting builds that are alike for placement. If the head can't start, nothing behind it can. */
export interface Lane {
  key: string;
  /** The lane's builds may have run before a restore, and wait for a person to release or cancel them. */
  held: boolean;
  tenant: string;
  job: Pick<Job, 'id' | 'name' | 'disabled'>;
  version: JobVersion;
  priority: number;
  group: { key: string; name: string } | null;
  needs: Need[];
  /** Equal for lanes with equal needs. */
  classKey: string;
  /** How long the job's builds take, as far as was known when the lane was read. */
  meanMs: number | null;
  head: QueuedBuild;
}

// OLD begin: use lane-key.ts
export const laneKey = (versionId: number, priority: number, requires: Requirements, groupKey: string | null): string =>
  laneKeyOf({ versionId, priority, requires, groupKey, held: false });
export const HELD = HELD_LANE_PREFIX;
export const IS_HELD = BUILD_IS_HELD;
// OLD end

/** The payload of `build.received`. */
export const buildsReceivedPayload = (builds: { id: number; lane: string }[]): Events['build.received'] => ({
  firsts: [...groupBy(builds, ({ lane }) => lane)].map(([lane, alike]) => ({
    lane,
    buildId: Math.min(...alike.map(({ id }) => id)),
  })),
});
