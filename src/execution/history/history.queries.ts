import { Injectable } from '@nestjs/common';
import { MOST_BUILDS, RECENT_BUILDS } from '../../builds/history/history-window';
import { Attempt } from '../../builds/lifecycle/attempt.entity';
import { Build } from '../../builds/lifecycle/build.entity';
import type { BuildStatus } from '../../builds/lifecycle/status';
import { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import type { EntryRow } from './history-entry';

export type BuildStanding = Pick<Build, 'id' | 'status'>;
export type CausedBuild = Pick<Build, 'id' | 'tenant' | 'jobId' | 'versionId' | 'number'> &
  Pick<Build, 'cause' | 'rebuildOf' | 'submittedBy'> & { job: string };
export type OpenRun = Pick<Attempt, 'controllerId' | 'jobId' | 'versionId' | 'buildId' | 'status' | 'commitId'>;

const STARTED: BuildStatus[] = ['starting', 'running', 'succeeded', 'unstable', 'failed', 'aborted', 'lost', 'error'];

/** The newest builds that Jenkins would have as runs. Each branch reads the index alone, however long the job's queue is. */
const newestOfEachStatus = (limitOf: (status: BuildStatus) => number) =>
  [...STARTED.map((status) => [status, 'TRUE'] as const), ['starting', 'FALSE'] as const].map(
    ([status, started]) => `(SELECT id, status FROM builds FORCE INDEX (by_outcome)
      WHERE jobId = ? AND status = '${status}' AND started = ${started} AND id > ? AND id < ?
      ORDER BY id DESC LIMIT ${limitOf(status)})`,
  );
const BEFORE = newestOfEachStatus((status) => (status === 'succeeded' ? RECENT_BUILDS : MOST_BUILDS));
const AROUND = newestOfEachStatus(() => 1000);

/** What the fleet's history reads from the tables of other modules. */
@Injectable()
export class HistoryQueries {
  constructor(private readonly database: Database) {}

  /** Newest first, and enough of them for `historyWindow`. */
  startedBefore(jobId: number, afterId: number, beforeId: number): Promise<BuildStanding[]> {
    return this.started(BEFORE, [jobId, afterId, beforeId]);
  }

  /** Newest first. */
  startedAfter(jobId: number, afterId: number): Promise<BuildStanding[]> {
    return this.started(AROUND, [jobId, afterId, Number.MAX_SAFE_INTEGER]);
  }

  async entries(buildIds: number[]): Promise<EntryRow[]> {
    if (buildIds.length === 0) return [];
    return this.database.rows(
      `SELECT b.id AS buildId, b.jobId, b.number, b.status, a.marker, a.status AS attemptStatus, a.commitId
       FROM builds b LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt WHERE b.id IN (?)`,
      [buildIds],
    );
  }

  async withCauses(buildIds: number[]): Promise<CausedBuild[]> {
    if (buildIds.length === 0) return [];
    return this.database.entities<Build, CausedBuild>(
      Build,
      `SELECT b.id, b.tenant, b.jobId, b.versionId, b.number, b.cause, b.rebuildOf, b.submittedBy, j.name AS job
       FROM builds b JOIN jobs j ON j.id = b.jobId WHERE b.id IN (?)`,
      [buildIds],
    );
  }

  async buildIdOf(jobId: number, number: number): Promise<number | undefined> {
    return (await this.database.manager.findOne(Build, { select: { id: true }, where: { jobId, number } }))?.id;
  }

  job(id: number): Promise<Job> {
    return this.database.manager.findOneByOrFail(Job, { id });
  }

  hasJob(id: number): Promise<boolean> {
    return this.database.manager.existsBy(Job, { id });
  }

  openRuns(): Promise<OpenRun[]> {
    return this.database.rows(
      `SELECT controllerId, jobId, versionId, buildId, status, commitId FROM attempts FORCE INDEX (open_attempts)
       WHERE openOn > 0 ORDER BY id`,
    );
  }

  async openMarkers(controllerId: number, jobId: number): Promise<Set<string>> {
    const rows = await this.database.manager.find(Attempt, {
      select: { id: true, marker: true },
      where: { openOn: controllerId, jobId },
    });
    return new Set(rows.map(({ marker }) => marker));
  }

  private started(branches: string[], values: number[]): Promise<BuildStanding[]> {
    return this.database.rows(
      `${branches.join(' UNION ALL ')} ORDER BY id DESC`,
      branches.flatMap(() => values),
    );
  }
}
