import { Injectable } from '@nestjs/common';
import type { Build } from '../../builds/lifecycle/build.entity';
import { isRun, PERMALINKS, SCHEDULER_ONLY_STATUSES, statusesWith } from '../../builds/lifecycle/run-results';
import { BUILD_STATUSES, type BuildStatus } from '../../builds/lifecycle/status';
import { HEALTH_BUILDS } from '../../jenkins/client/status-icons';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';

/** The few columns of a build that most answers need. */
export type Run = Pick<Build, 'id' | 'jobId' | 'number' | 'status' | 'createdAt' | 'startedAt' | 'finishedAt'>;
const COLUMNS = 'b.id, b.jobId, b.number, b.status, b.createdAt, b.startedAt, b.finishedAt';

/** A job's newest runs of each status, newest first, and its oldest build that is still a queue item. */
export interface LatestRuns {
  runs: Run[];
  waiting(): Promise<Run | undefined>;
}

export const runNamed = ({ runs }: LatestRuns, permalink: string): Run | undefined =>
  runs.find(({ status }) => PERMALINKS[permalink]?.includes(status));

const UNSTARTED: BuildStatus[] = ['queued', 'starting'];
const ANY_STATUS: readonly BuildStatus[] = BUILD_STATUSES;
export const ABOVE_ALL_IDS = Number.MAX_SAFE_INTEGER;

/**
 * The builds of one job that lie together in the index `by_outcome`. Each range is read on its own, because millions of
 * builds that never started may lie between two runs.
 */
type IndexRange = [status: BuildStatus, started: boolean];
const indexRanges = (statuses: readonly BuildStatus[], started: boolean) =>
  statuses.map((status): IndexRange => [status, started]);
const RANGES_OF_RUNS = [...indexRanges(ANY_STATUS, true), ...indexRanges(SCHEDULER_ONLY_STATUSES, false)];
const ALL_RANGES_SQL = [...RANGES_OF_RUNS, ...indexRanges(UNSTARTED, false)]
  .map(([status, started]) => `SELECT _ascii'${status}' AS status, ${started} AS started`)
  .join(' UNION ALL ');

/** Finds builds as Jenkins orders and names them. Within a job, a higher id means a higher number. */
@Injectable()
export class RunQueries {
  constructor(private readonly database: Database) {}

  /** `which` is a number or a permalink. By its number, a build is found even if it has not started. */
  async find(jobId: number, which: string): Promise<Run | undefined> {
    if (!/^\d+$/.test(which)) return runNamed((await this.latest([jobId]))[0] as LatestRuns, which);
    const number = Math.min(Number(which), 2 ** 31);
    return (await this.readRuns('SELECT id FROM builds WHERE jobId = ? AND number = ?', [jobId, number]))[0];
  }

  /** In the order of `jobIds`. */
  async latest(jobIds: readonly number[]): Promise<LatestRuns[]> {
    // With GROUP BY, MariaDB reads all of a job's builds. So does MySQL unless the order names the whole key.
    const newest = `SELECT (
        SELECT id FROM builds FORCE INDEX (by_outcome) WHERE jobId = j.id AND status = s.status AND started = s.started
        ORDER BY jobId DESC, status DESC, started DESC, id DESC LIMIT 1
      ) AS id FROM jobs j JOIN (${ALL_RANGES_SQL}) s WHERE j.id IN (?)`;
    const ofJob = groupBy(await this.readRuns(newest, [jobIds]), ({ jobId }) => jobId);
    return jobIds.map((jobId) => {
      const found = ofJob.get(jobId) ?? [];
      const waits = found.some((build) => !isRun(build) && !build.finishedAt);
      const oldest = UNSTARTED.map((status) => selectIdsIn(jobId, [status, false], 'ORDER BY id LIMIT 1'));
      return {
        runs: found.filter(isRun),
        waiting: async () => (waits ? (await this.readRuns(oldest.join(' UNION ALL '), [])).at(-1) : undefined),
      };
    });
  }

  /** A range of the job's runs below `id`, newest first. */
  before(jobId: number, id: number, from: number, count: number, statuses = ANY_STATUS): Promise<Run[]> {
    const each = selectRunIds(jobId, statuses, `AND id < ${id} ORDER BY id DESC LIMIT ${from + count}`);
    return this.readRuns(`${each} ORDER BY id DESC LIMIT ?, ?`, [from, count]);
  }

  /** The job's first run above `id`. */
  async after(jobId: number, id: number): Promise<Run | undefined> {
    const each = selectRunIds(jobId, ANY_STATUS, `AND id > ${id} ORDER BY id LIMIT 1`);
    return (await this.readRuns(`${each} ORDER BY id LIMIT 1`, []))[0];
  }

  /** The runs from which Jenkins works out a job's health. */
  forHealthReport(jobId: number): Promise<Run[]> {
    return this.before(jobId, ABOVE_ALL_IDS, 0, HEALTH_BUILDS, statusesWith('SUCCESS', 'UNSTABLE', 'FAILURE'));
  }

  /** The tenant's queue, oldest first. */
  async waiting(tenant: string, from: number, count: number): Promise<Run[]> {
    const each = `(SELECT id FROM builds FORCE INDEX (by_status) WHERE tenant = ? AND status = ? AND startedAt IS NULL ORDER BY id LIMIT ?)`;
    const values = UNSTARTED.flatMap((status) => [tenant, status, from + count]);
    return (
      await this.readRuns(`${each} UNION ALL ${each} ORDER BY id LIMIT ?, ?`, [...values, from, count])
    ).reverse();
  }

  async withIds(ids: readonly number[]): Promise<Run[]> {
    return this.readRuns('SELECT id FROM builds WHERE id IN (?)', [ids]);
  }

  /** The ids of these jobs' builds that are on a controller. */
  async idsOnControllers(jobIds: number[]): Promise<number[]> {
    if (jobIds.length === 0) return [];
    const rows = await this.database.rows<{ buildId: number }>(
      'SELECT buildId FROM attempts FORCE INDEX (open_attempts) WHERE openOn > 0 AND jobId IN (?)',
      [jobIds],
    );
    return rows.map(({ buildId }) => buildId);
  }

  /** Reads the builds whose ids the statement `ids` selects, newest first. */
  private readRuns(ids: string, values: unknown[]): Promise<Run[]> {
    return this.database.rows(
      `SELECT ${COLUMNS} FROM (${ids}) found STRAIGHT_JOIN builds b ON b.id = found.id ORDER BY b.id DESC`,
      values,
    );
  }
}

const selectIdsIn = (jobId: number, [status, started]: IndexRange, rest: string) =>
  `(SELECT id FROM builds FORCE INDEX (by_outcome) WHERE jobId = ${jobId} AND status = '${status}' AND started = ${started} ${rest})`;

const selectRunIds = (jobId: number, statuses: readonly BuildStatus[], rest: string) =>
  RANGES_OF_RUNS.filter(([status]) => statuses.includes(status))
    .map((range) => selectIdsIn(jobId, range, rest))
    .join(' UNION ALL ');
