import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../builds/job-stats/job-stats.service';
import type { BuildWithJob } from '../builds/lifecycle/build-presenter';
import { needsOfBuild } from '../jobs/controller-fit';
import type { Job, JobVersion } from '../jobs/job.entity';
import { JobVersionsService } from '../jobs/versions/job-versions.service';
import { digest } from '../platform/crypto/digest';
import { Database } from '../platform/database/database';
import { isDatabaseUnavailable } from '../platform/database/database-errors';
import { groupBy } from '../platform/util/group-by';
import type { Lane, QueuedBuild } from './lane';
import { isHeldLane } from './lane-key';

export type LaneRow = Pick<
  BuildWithJob,
  | 'id'
  | 'lane'
  | 'tenant'
  | 'versionId'
  | 'priority'
  | 'requires'
  | 'groupKey'
  | 'groupName'
  | 'createdAt'
  | 'jobId'
  | 'job'
  | 'jobDisabled'
>;

/** The oldest build in the hot window, and the oldest outside it. Infinity where there is none. */
interface Heads {
  hotHead: number;
  spilledHead: number;
}

export type StoredLane = Lane & Heads;

type HeadRow = Pick<LaneRow, 'id' | 'lane'> & { hot: number };

/** Grouping by the whole key of the index lets the server skip from lane to lane. */
const selectHeads = (condition = 'TRUE') =>
  `SELECT lane, hot, MIN(id) AS id FROM builds FORCE INDEX (lanes)
   WHERE status = 'queued' AND ${condition} GROUP BY status, lane, hot`;

const headsIn = (rows: HeadRow[]): Heads => ({
  hotHead: rows.find(({ hot }) => hot)?.id ?? Infinity,
  spilledHead: rows.find(({ hot }) => !hot)?.id ?? Infinity,
});

const waiterOf = ({ id, createdAt }: Pick<LaneRow, 'id' | 'createdAt'>): QueuedBuild => ({
  id,
  since: createdAt.getTime(),
});

/** Reads the lanes from the database, on any instance. */
@Injectable()
export class LaneReader {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
  ) {}

  /**
   * Those with the keys, or all. `known` saves working out again what never changes in a lane. One that can't be read is
   * left out, and `unreadable` is told of its head.
   */
  async read(
    keys?: string[],
    known?: ReadonlyMap<string, Lane>,
    unreadable?: (buildId: number, error: unknown) => void,
  ): Promise<StoredLane[]> {
    const rows = await this.database.rows<LaneRow & { hot: number; recent: string | null }>(
      `SELECT b.id, heads.lane, heads.hot, b.tenant, b.versionId, b.priority, b.requires, b.groupKey, b.groupName,
         b.createdAt, b.jobId, j.name AS job, (j.disabled OR j.deletedAt IS NOT NULL) + 0 AS jobDisabled, d.recent
       FROM (${selectHeads(keys && 'lane IN (?)')}) heads
       STRAIGHT_JOIN builds b ON b.id = heads.id STRAIGHT_JOIN jobs j ON j.id = b.jobId
       LEFT JOIN job_durations d ON d.jobId = b.jobId`,
      [keys],
    );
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
        unreadable?.(first.id, error);
      }
    }
    return lanes;
  }

  async heads(): Promise<Map<string, Heads>> {
    const lanes = groupBy(await this.database.rows<HeadRow>(selectHeads()), ({ lane }) => lane);
    return new Map([...lanes].map(([key, rows]) => [key, headsIn(rows)]));
  }

  /** In their order. */
  async keysAfter(key: string, count: number): Promise<string[]> {
    const rows = await this.database.rows<HeadRow>(`${selectHeads('lane > ?')} ORDER BY status, lane, hot LIMIT ?`, [
      key,
      2 * count,
    ]);
    return [...new Set(rows.map(({ lane }) => lane))].slice(0, count);
  }

  /** The lanes of the builds that were accepted last. */
  async keysOfNewest(builds: number): Promise<string[]> {
    const rows = await this.database.rows<HeadRow>(
      `SELECT DISTINCT lane FROM (SELECT lane FROM builds FORCE INDEX (spill)
       WHERE status = 'queued' AND hot = FALSE ORDER BY id DESC LIMIT ?) newest`,
      [builds],
    );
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
      classKey: known?.classKey ?? digest(needs),
      meanMs: null,
      head: waiterOf(build),
    };
  }

  /** The lane of a build that might be submitted at `now`, with no requirements or group of its own. */
  laneOfNextBuild({ id, name, tenant, versionId, disabled }: Job, priority: number, now: Date): Promise<Lane> {
    const job = { jobId: id, job: name, jobDisabled: Number(disabled), tenant, versionId };
    const build = { id: Infinity, lane: '', requires: '{}', groupKey: null, groupName: null, createdAt: now };
    return this.laneOf({ ...job, ...build, priority });
  }

  /** The lane's oldest builds after `afterId`, among the hot ones, the spilled ones or both. */
  async oldestBuilds(lane: string, hot: boolean[], count: number, afterId = 0): Promise<QueuedBuild[]> {
    const select = (isHot: boolean) =>
      this.database.rows<LaneRow>(
        `SELECT id, createdAt FROM builds FORCE INDEX (lanes)
         WHERE status = 'queued' AND lane = ? AND hot = ? AND id > ? ORDER BY id LIMIT ?`,
        [lane, isHot, afterId, count],
      );
    const rows = (await Promise.all(hot.map(select))).flat();
    const byId = new Map(rows.map((row) => [row.id, waiterOf(row)]));
    return [...byId.values()].sort((a, b) => a.id - b.id).slice(0, count);
  }

  /** Those of the builds that still wait in the lane. */
  async stillQueued(lane: string, ids: number[]): Promise<QueuedBuild[]> {
    if (ids.length === 0) return [];
    const rows = await this.database.rows<LaneRow>(
      "SELECT id, createdAt FROM builds FORCE INDEX (PRIMARY) WHERE id IN (?) AND status = 'queued' AND lane = ? ORDER BY id",
      [ids, lane],
    );
    return rows.map(waiterOf);
  }

  /** How many builds wait in the lanes, of those accepted before `beforeId`. */
  async countQueued(lanes: string[], beforeId = Number.MAX_SAFE_INTEGER): Promise<number> {
    if (lanes.length === 0) return 0;
    const [row] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count FROM builds FORCE INDEX (lanes)
       WHERE status = 'queued' AND lane IN (?) AND hot IN (FALSE, TRUE) AND id < ?`,
      [lanes, beforeId],
    );
    return Number(row?.count);
  }
}
