import type { Events } from '../events/events';
import type { Requirements } from '../fleet/capabilities/capabilities';
import type { Need } from '../fleet/capabilities/needs';
import { Job, JobVersion } from '../jobs/job.entity';
import { digest } from '../platform/crypto/digest';
import { groupBy } from '../platform/util/group-by';

/** A waiting build, and when it was accepted. */
export interface QueuedBuild {
  id: number;
  since: number;
}

/** Waiting builds that are alike for placement. If the head can't start, nothing behind it can. */
export interface Lane {
  key: string;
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

export const laneKey = (versionId: number, priority: number, requires: Requirements, group: string | null): string =>
  digest(versionId, priority, requires, ...(group ? [group] : []));

/** Begins the key of a lane whose builds wait for a person after a restore. No digest does. */
export const HELD = 'held';
export const IS_HELD = `b.status = 'queued' AND b.lane LIKE '${HELD}%'`;
export const isHeld = (key: string): boolean => key.startsWith(HELD);
export const laneIf = (held: boolean, key: string): string => (held ? HELD + key.slice(HELD.length) : key);

/** The payload of `build.received`. */
export const buildsReceivedPayload = (builds: { id: number; lane: string }[]): Events['build.received'] => ({
  firsts: [...groupBy(builds, ({ lane }) => lane)].map(([lane, alike]) => ({
    lane,
    buildId: Math.min(...alike.map(({ id }) => id)),
  })),
});
