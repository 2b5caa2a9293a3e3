import type { Events } from '../events/events';
import type { Need } from '../fleet/capabilities/needs';
import type { Job } from '../jobs/job.entity';
import type { StartTerms } from '../jobs/node-fit';
import type { JobVersion } from '../jobs/versions/job-version.entity';
import type { WantedResources } from '../jobs/wanted-resources';
import { groupBy } from '../platform/util/group-by';

/** A waiting build. `since` is when it was accepted, in milliseconds. */
export interface QueuedBuild {
  id: number;
  since: number;
}

/**
 * Waiting builds with the same job version, priority, requirements and concurrency group. They are alike for placement,
 * so if the oldest (the head) can't start, none can.
 */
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
  /** The value of its job's node or label parameter. */
  parameterLabel: string | null;
  start: StartTerms;
  /** The lockable resources without which its builds can't start. */
  resources?: WantedResources;
  /** Names the lane's requirement class: lanes with equal needs have the same key. */
  classKey: string;
  /** The mean duration of the job's builds when the lane was read. */
  meanMs: number | null;
  head: QueuedBuild;
}

/** The payload of `build.received`: the oldest of the new builds in each lane. */
export const buildsReceivedPayload = (builds: { id: number; lane: string }[]): Events['build.received'] => ({
  firsts: [...groupBy(builds, ({ lane }) => lane)].map(([lane, alike]) => ({
    lane,
    buildId: Math.min(...alike.map(({ id }) => id)),
  })),
});
