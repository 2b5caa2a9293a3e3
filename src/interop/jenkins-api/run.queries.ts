import { Injectable } from '@nestjs/common';
import type { Build } from '../../builds/lifecycle/build.entity';
import { BUILD_STATUSES, type BuildStatus } from '../../builds/lifecycle/status';
import { Problem } from '../../gateway/http/problem';
import { HEALTH_BUILDS } from '../../jenkins/client/status-icons';
import type { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { groupBy } from '../../platform/util/group-by';
import { isRun, PERMALINKS, SCHEDULER_ONLY_STATUSES, statusesWith } from './run-results';

/** The little that most answers need of a build. */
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
const ANY: readonly BuildStatus[] = BUILD_STATUSES;
/** Above every id. */
export const ABOVE_ALL_IDS = Number.MAX_SAFE_INTEGER;

/** Builds of one job that lie together in `by_outcome`. Between two may lie millions that never started. */
type Stretch = [status: BuildStatus, started: boolean];
const stretches = (statuses: readonly BuildStatus[], started: boolean) =>
  statuses.map((status): Stretch => [status, started]);
const OF_RUNS = [...stretches(ANY, true), ...stretches(SCHEDULER_ONLY_STATUSES, false)];
const STRETCHES = [...OF_RUNS, ...stretches(UNSTARTED, false)]
  .map(([status, started]) => `SELECT _ascii'${status}' AS status, ${started} AS started`)
  .join(' UNION ALL ');

/** Finds builds as Jenkins orders and names them. Ids rise with a job's numbers. */
@Injectable()
export class RunQueries {
  constructor(private readonly database: Database) {}

  /** By a number or a permalink. */
  async find(job: Job, which: string): Promise<Run> {
    const run = /^\d+$/.test(which)
      ? (
          await this.among('SELECT id FROM builds WHERE jobId = ? AND number = ?', [
            job.id,
            Math.min(Number(which), 2 ** 31),
          ])
        )[0]
      : runNamed((await this.latest([job.id]))[0] as LatestRuns, which);
    if (run && isRun(run)) return run;
    const yet = run?.finishedAt ? '; it was cancelled in the queue' : `; it still waits, as queue item ${run?.id}`;
    throw Problem.notFound(`build ${which} of "${job.name}"${run ? yet : ''}`);
  }

  /** In the order of the ids. */
  async latest(jobIds: readonly number[]): Promise<LatestRuns[]> {
    // With GROUP BY, MariaDB reads all of a job's builds. So does MySQL unless the order names the whole key.
    const newest = `SELECT (
        SELECT id FROM builds FORCE INDEX (by_outcome) WHERE jobId = j.id AND status = s.status AND started = s.started
        ORDER BY jobId DESC, status DESC, started DESC, id DESC LIMIT 1
      ) AS id FROM jobs j JOIN (${STRETCHES}) s WHERE j.id IN (?)`;
    const ofJob = groupBy(await this.among(newest, [jobIds]), ({ jobId }) => jobId);
    return jobIds.map((jobId) => {
      const found = ofJob.get(jobId) ?? [];
      const waits = found.some((build) => !isRun(build) && !build.finishedAt);
      const oldest = UNSTARTED.map((status) => read(jobId, [status, false], 'ORDER BY id LIMIT 1'));
      return {
        runs: found.filter(isRun),
        waiting: async () => (waits ? (await this.among(oldest.join(' UNION ALL '), [])).at(-1) : undefined),
      };
    });
  }

  /** A range of the job's runs below `id`, newest first. */
  before(jobId: number, id: number, from: number, count: number, statuses = ANY): Promise<Run[]> {
    const each = runsOf(jobId, statuses, `AND id < ${id} ORDER BY id DESC LIMIT ${from + count}`);
    return this.among(`${each} ORDER BY id DESC LIMIT ?, ?`, [from, count]);
  }

  /** The job's first run above `id`. */
  async after(jobId: number, id: number): Promise<Run | undefined> {
    const each = runsOf(jobId, ANY, `AND id > ${id} ORDER BY id LIMIT 1`);
    return (await this.among(`${each} ORDER BY id LIMIT 1`, []))[0];
  }

  /** Those by which Jenkins judges a job's health. */
  forHealthReport(jobId: number): Promise<Run[]> {
    return this.before(jobId, ABOVE_ALL_IDS, 0, HEALTH_BUILDS, statusesWith('SUCCESS', 'UNSTABLE', 'FAILURE'));
  }

  /** The tenant's queue, oldest first. */
  async waiting(tenant: string, from: number, count: number): Promise<Run[]> {
    const each = `(SELECT id FROM builds FORCE INDEX (by_status) WHERE tenant = ? AND status = ? AND startedAt IS NULL ORDER BY id LIMIT ?)`;
    const values = UNSTARTED.flatMap((status) => [tenant, status, from + count]);
    return (await this.among(`${each} UNION ALL ${each} ORDER BY id LIMIT ?, ?`, [...values, from, count])).reverse();
  }

  async withIds(ids: readonly number[]): Promise<Run[]> {
    return this.among('SELECT id FROM builds WHERE id IN (?)', [ids]);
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

  /** Newest first. */
  private among(ids: string, values: unknown[]): Promise<Run[]> {
    return this.database.rows(
      `SELECT ${COLUMNS} FROM (${ids}) found STRAIGHT_JOIN builds b ON b.id = found.id ORDER BY b.id DESC`,
      values,
    );
  }
}

const read = (jobId: number, [status, started]: Stretch, rest: string) =>
  `(SELECT id FROM builds FORCE INDEX (by_outcome) WHERE jobId = ${jobId} AND status = '${status}' AND started = ${started} ${rest})`;

const runsOf = (jobId: number, statuses: readonly BuildStatus[], rest: string) =>
  OF_RUNS.filter(([status]) => statuses.includes(status))
    .map((stretch) => read(jobId, stretch, rest))
    .join(' UNION ALL ');
