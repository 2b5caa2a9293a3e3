import { Injectable } from '@nestjs/common';
import type { BuildWithJob } from '../builds/lifecycle/build.entity';
import type { ListedBuild } from '../builds/lifecycle/builds.repository';
import { Database } from '../platform/database/database';

/** The columns of a build that describe its lane. */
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

/** The oldest build of a lane, among either its hot or its spilled builds. */
export type HeadRow = Pick<LaneRow, 'id' | 'lane'> & { hot: number };
export type QueuedBuildRow = Pick<LaneRow, 'id' | 'createdAt'>;

export interface LaneCount {
  key: string;
  tenant: string;
  headId: number;
  versionId: number;
  /** What the lane's builds require beyond what their job does, as JSON. */
  requires: string;
  jobId: number;
  /** When the head was accepted. */
  since: Date;
  hot: number;
  spilled: number;
}

/** Grouping by the whole key of the index lets the server skip from lane to lane. */
const selectHeads = (condition = 'TRUE') =>
  `SELECT lane, hot, MIN(id) AS id FROM builds FORCE INDEX (lanes)
   WHERE status = 'queued' AND ${condition} GROUP BY status, lane, hot`;

/** Reads the waiting builds by lane. Each statement names its index, as it must stay fast with millions of them. */
@Injectable()
export class LanesQueries {
  constructor(private readonly database: Database) {}

  /** Of the lanes with the keys, or of all. `recent` holds the durations of the job's last builds. */
  headsWithJobs(keys?: string[]): Promise<(LaneRow & HeadRow & { recent: string | null })[]> {
    return this.database.rows(
      `SELECT b.id, heads.lane, heads.hot, b.tenant, b.versionId, b.priority, b.requires, b.groupKey, b.groupName,
         b.createdAt, b.jobId, j.name AS job, (j.disabled OR j.deletedAt IS NOT NULL) + 0 AS jobDisabled, d.recent
       FROM (${selectHeads(keys && 'lane IN (?)')}) heads
       STRAIGHT_JOIN builds b ON b.id = heads.id STRAIGHT_JOIN jobs j ON j.id = b.jobId
       LEFT JOIN job_durations d ON d.jobId = b.jobId`,
      [keys],
    );
  }

  /** Reads only the index. */
  allHeads(): Promise<HeadRow[]> {
    return this.database.rows(selectHeads());
  }

  /** The heads of the lanes whose keys follow `key`, in the order of their keys. */
  headsAfter(key: string, limit: number): Promise<HeadRow[]> {
    return this.database.rows(`${selectHeads('lane > ?')} ORDER BY status, lane, hot LIMIT ?`, [key, limit]);
  }

  headsWithSizes(keys: string[]): Promise<(ListedBuild & { lane: string })[]> {
    return this.database.rows(
      `SELECT b.id, b.size, b.lane FROM builds b
       JOIN (SELECT MIN(id) AS id FROM builds FORCE INDEX (lanes)
             WHERE status = 'queued' AND lane IN (?) GROUP BY status, lane, hot) heads ON heads.id = b.id`,
      [keys],
    );
  }

  lanesOfNewestSpilled(builds: number): Promise<Pick<LaneRow, 'lane'>[]> {
    return this.database.rows(
      `SELECT DISTINCT lane FROM (SELECT lane FROM builds FORCE INDEX (spill)
       WHERE status = 'queued' AND hot = FALSE ORDER BY id DESC LIMIT ?) newest`,
      [builds],
    );
  }

  oldestInLane(key: string, hot: boolean, afterId: number, limit: number): Promise<QueuedBuildRow[]> {
    return this.database.rows(
      `SELECT id, createdAt FROM builds FORCE INDEX (lanes)
       WHERE status = 'queued' AND lane = ? AND hot = ? AND id > ? ORDER BY id LIMIT ?`,
      [key, hot, afterId, limit],
    );
  }

  stillInLane(key: string, ids: number[]): Promise<QueuedBuildRow[]> {
    return this.database.rows(
      "SELECT id, createdAt FROM builds FORCE INDEX (PRIMARY) WHERE id IN (?) AND status = 'queued' AND lane = ? ORDER BY id",
      [ids, key],
    );
  }

  async countBefore(keys: string[], beforeId: number): Promise<number> {
    const [row] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count FROM builds FORCE INDEX (lanes)
       WHERE status = 'queued' AND lane IN (?) AND hot IN (FALSE, TRUE) AND id < ?`,
      [keys, beforeId],
    );
    return Number(row?.count);
  }

  /** Counts the builds of the lanes, and stops at `limit`. */
  async countUpTo(keys: string[], limit: number): Promise<number> {
    const [row] = await this.database.rows<{ count: number }>(
      `SELECT COUNT(*) AS count
       FROM (SELECT 1 FROM builds FORCE INDEX (lanes) WHERE status = 'queued' AND lane IN (?) LIMIT ?) waiting`,
      [keys, limit],
    );
    return Number(row?.count);
  }

  /** Reads the index entry of every waiting build. The lane with the oldest head comes first. */
  async countByLane(): Promise<LaneCount[]> {
    const rows = await this.database.rows<LaneCount>(
      `SELECT counts.lane AS \`key\`, b.tenant, b.id AS headId, b.versionId, b.requires, b.jobId, b.createdAt AS since,
         counts.hot, counts.builds - counts.hot AS spilled
       FROM (SELECT lane, MIN(id) AS id, COUNT(*) AS builds, SUM(hot) AS hot FROM builds FORCE INDEX (lanes)
             WHERE status = 'queued' GROUP BY status, lane) counts
       STRAIGHT_JOIN builds b ON b.id = counts.id`,
    );
    return rows
      .map((row) => ({ ...row, hot: Number(row.hot), spilled: Number(row.spilled) }))
      .sort((a, b) => a.headId - b.headId);
  }
}
