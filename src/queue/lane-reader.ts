import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../builds/job-stats/job-stats.service';
import { isHeldLane } from '../builds/lifecycle/lane-key';
import { needsOfBuild } from '../jobs/controller-fit';
import type { Job } from '../jobs/job.entity';
import { type BuildRequirements, parameterLabelOf } from '../jobs/node-fit';
import type { JobVersion } from '../jobs/versions/job-version.entity';
import { JobVersionsService } from '../jobs/versions/job-versions.service';
import { wantedResourcesOf } from '../jobs/wanted-resources';
import { digest } from '../platform/crypto/digest';
import { isDatabaseUnavailable } from '../platform/database/database-errors';
import { groupBy } from '../platform/util/group-by';
import type { Lane, QueuedBuild } from './lane';
import { type HeadRow, type LaneRow, LanesQueries, type QueuedBuildRow } from './lanes.queries';

/** The ids of a lane's oldest hot build and of its oldest spilled build. Infinity where there is no such build. */
interface Heads {
  hotHead: number;
  spilledHead: number;
}

export type StoredLane = Lane & Heads;

/** Values of a build's `hot` column, to say which of a lane's builds are read. */
export const HOT_OR_SPILLED = [true, false];
export const ONLY_HOT = [true];
export const ONLY_SPILLED = [false];

const headsIn = (rows: HeadRow[]): Heads => ({
  hotHead: rows.find(({ hot }) => hot)?.id ?? Infinity,
  spilledHead: rows.find(({ hot }) => !hot)?.id ?? Infinity,
});

const queuedBuildOf = ({ id, createdAt }: QueuedBuildRow): QueuedBuild => ({
  id,
  since: createdAt.getTime(),
});

/** Reads the lanes from the database, on any instance. */
@Injectable()
export class LaneReader {
  constructor(
    private readonly queries: LanesQueries,
    private readonly versions: JobVersionsService,
  ) {}

  /**
   * Reads the lanes with the keys, or all lanes. Lanes in `known` are not parsed again, as their requirements never
   * change. A lane that can't be read is left out, and `onUnreadable` is called with its head.
   */
  async read(
    keys?: string[],
    known?: ReadonlyMap<string, Lane>,
    onUnreadable?: (buildId: number, error: unknown) => void,
  ): Promise<StoredLane[]> {
    const rows = await this.queries.headsWithJobs(keys);
    const versions = await this.versions.getAll(rows.map(({ versionId }) => versionId));
    const lanes: StoredLane[] = [];
    for (const [key, heads] of groupBy(rows, ({ lane }) => lane)) {
      const first = heads.reduce((a, b) => (a.id < b.id ? a : b));
      try {
        lanes.push({
          ...(await this.laneOf(first, known?.get(key), versions.get(first.versionId))),
          meanMs: meanDurationOf(first.recent),
          ...headsIn(heads),
        });
      } catch (error) {
        if (isDatabaseUnavailable(error)) throw error;
        onUnreadable?.(first.id, error);
      }
    }
    return lanes;
  }

  async heads(): Promise<Map<string, Heads>> {
    const lanes = groupBy(await this.queries.allHeads(), ({ lane }) => lane);
    return new Map([...lanes].map(([key, rows]) => [key, headsIn(rows)]));
  }

  /** A page of the lanes' keys, in alphabetical order. Each lane has up to two rows: a hot head and a spilled head. */
  async keysAfter(key: string, count: number): Promise<string[]> {
    const rows = await this.queries.headsAfter(key, 2 * count);
    return [...new Set(rows.map(({ lane }) => lane))].slice(0, count);
  }

  /** The lanes of the builds that were accepted last. */
  async keysOfNewest(builds: number): Promise<string[]> {
    const rows = await this.queries.lanesOfNewestSpilled(builds);
    return rows.map(({ lane }) => lane);
  }

  /** The build's lane, as if the build were its head. */
  async laneOf(build: LaneRow, known?: Lane, version?: JobVersion): Promise<Lane> {
    const { lane: key, tenant, priority, groupKey, groupName } = build;
    version ??= await this.versions.get(build.versionId);
    const needs = known?.needs ?? needsOfBuild(version, build.requires);
    return {
      key,
      held: isHeldLane(key),
      tenant,
      job: { id: build.jobId, name: build.job, disabled: Boolean(Number(build.jobDisabled)) },
      version,
      priority,
      group: groupKey && groupName ? { key: groupKey, name: groupName } : null,
      needs,
      parameterLabel: parameterLabelOf(version, build.requires),
      start: known?.start ?? (JSON.parse(build.requires) as BuildRequirements).start ?? {},
      resources: wantedResourcesOf(version, build.requires),
      classKey: known?.classKey ?? digest(needs),
      meanMs: null,
      head: queuedBuildOf(build),
    };
  }

  /** The lane of a build that might be submitted at `now`, with no requirements or group of its own. */
  laneOfNextBuild({ id, name, tenant, versionId, disabled }: Job, priority: number, now: Date): Promise<Lane> {
    const job = { jobId: id, job: name, jobDisabled: Number(disabled), tenant, versionId };
    const requires = JSON.stringify({ resourceValues: {} });
    const build = { id: Infinity, lane: '', requires, groupKey: null, groupName: null, createdAt: now };
    return this.laneOf({ ...job, ...build, priority });
  }

  /** The lane's oldest builds after `afterId`. */
  async oldestBuilds(lane: string, hot: boolean[], count: number, afterId = 0): Promise<QueuedBuild[]> {
    const rows = (await Promise.all(hot.map((isHot) => this.queries.oldestInLane(lane, isHot, afterId, count)))).flat();
    // A build that becomes hot between the two statements may be in both answers.
    const byId = new Map(rows.map((row) => [row.id, queuedBuildOf(row)]));
    return [...byId.values()].sort((a, b) => a.id - b.id).slice(0, count);
  }

  /** The builds among `ids` that still wait in the lane. */
  async stillQueued(lane: string, ids: number[]): Promise<QueuedBuild[]> {
    if (ids.length === 0) return [];
    return (await this.queries.stillInLane(lane, ids)).map(queuedBuildOf);
  }

  /** Counts the builds that wait in the lanes and were accepted before `beforeId`. */
  async countQueued(lanes: string[], beforeId = Number.MAX_SAFE_INTEGER): Promise<number> {
    return lanes.length === 0 ? 0 : this.queries.countBefore(lanes, beforeId);
  }
}
