import { Injectable } from '@nestjs/common';
import type { BuildRow } from '../builds/rows';
import type { BuildStatus } from '../builds/status';
import { Problem } from '../gateway/problem';
import { HEALTH_BUILDS } from '../jenkins/ball';
import type { Job } from '../jobs/job.entities';
import { Database } from '../platform/database';
import { groupBy } from '../platform/group-by';
import { IS_RUN, isRun, PERMALINKS, statusesWith } from './outcomes';

/** The little that most answers need of a build. */
export type Run = Pick<BuildRow, 'id' | 'jobId' | 'number' | 'status' | 'createdAt' | 'startedAt' | 'finishedAt'>;
const COLUMNS = 'b.id, b.jobId, b.number, b.status, b.createdAt, b.startedAt, b.finishedAt';

/** A job's newest run of each status, newest first, and its oldest build that is still a queue item. */
export interface Latest {
  runs: Run[];
  waiting(): Promise<Run | undefined>;
}

export const runNamed = ({ runs }: Latest, permalink: string): Run | undefined =>
  runs.find(({ status }) => PERMALINKS[permalink]?.includes(status));

const UNSTARTED: BuildStatus[] = ['queued', 'starting'];

/** Finds builds as Jenkins orders and names them. Ids rise with a job's numbers. */
@Injectable()
export class Runs {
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
      : runNamed((await this.latest([job.id]))[0] as Latest, which);
    if (run && isRun(run)) return run;
    const yet = run?.finishedAt ? '; it was cancelled in the queue' : `; it still waits, as queue item ${run?.id}`;
    throw Problem.notFound(`build ${which} of "${job.name}"${run ? yet : ''}`);
  }

  /** In the order of the ids. */
  async latest(jobIds: readonly number[]): Promise<Latest[]> {
    const newest =
      'SELECT MAX(id) AS id FROM builds FORCE INDEX (by_outcome) WHERE jobId IN (?) GROUP BY jobId, status';
    const found = await this.among(newest, [jobIds]);
    const earlier = await this.amongAll(
      found
        .filter((run) => !isRun(run))
        .map(({ jobId, status }) => ofStatus(jobId, status, 'startedAt IS NOT NULL', 'DESC')),
    );
    const [statuses, runs] = [byJob(found), byJob([...found.filter(isRun), ...earlier].sort(newestFirst))];
    return jobIds.map((jobId) => ({
      runs: runs.get(jobId) ?? [],
      waiting: async () => {
        const open = (statuses.get(jobId) ?? []).filter(({ status }) => UNSTARTED.includes(status));
        return (await this.amongAll(open.map(({ status }) => ofStatus(jobId, status, 'startedAt IS NULL', 'ASC')))).at(
          -1,
        );
      },
    }));
  }

  /** The runs from `newest` down. Beginning there passes over the job's backlog. */
  before(newest: Run, from: number, count: number): Promise<Run[]> {
    return this.among(`${RUNS_OF_JOB} AND id <= ? ORDER BY id DESC LIMIT ?, ?`, [newest.jobId, newest.id, from, count]);
  }

  /** The first run above `id`, and not above `newest`. */
  async after(id: number, newest: Run): Promise<Run | undefined> {
    return (
      await this.among(`${RUNS_OF_JOB} AND id > ? AND id <= ? ORDER BY id LIMIT 1`, [newest.jobId, id, newest.id])
    )[0];
  }

  /** Those by which Jenkins judges a job's health. */
  async judged(jobId: number): Promise<Run[]> {
    const statuses = statusesWith('SUCCESS', 'UNSTABLE', 'FAILURE');
    const runs = await this.amongAll(statuses.map((status) => ofStatus(jobId, status, 'TRUE', 'DESC', HEALTH_BUILDS)));
    return runs.slice(0, HEALTH_BUILDS);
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
  async underWay(jobIds: number[]): Promise<number[]> {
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

  private async amongAll(statements: string[]): Promise<Run[]> {
    return statements.length > 0 ? this.among(statements.join(' UNION ALL '), []) : [];
  }
}

const RUNS_OF_JOB = `SELECT id FROM builds FORCE INDEX (by_job) WHERE jobId = ? AND ${IS_RUN}`;

const ofStatus = (jobId: number, status: BuildStatus, condition: string, order: 'ASC' | 'DESC', limit = 1) =>
  `(SELECT id FROM builds FORCE INDEX (by_outcome) WHERE jobId = ${jobId} AND status = '${status}' AND ${condition} ORDER BY id ${order} LIMIT ${limit})`;

const newestFirst = (a: Run, b: Run) => b.id - a.id;
const byJob = (runs: Run[]) => groupBy(runs, ({ jobId }) => jobId);
