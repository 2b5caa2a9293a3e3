import { Injectable } from '@nestjs/common';
import type { BuildStatus } from '../../../builds/lifecycle/status';
import { Database } from '../../../platform/database/database';
import type { Candidate } from './choose-build';

const PAGE = 100;

/** Finds the builds that `copyArtifacts` may choose. Within a job, a higher id means a higher number. */
@Injectable()
export class SourceBuildsQueries {
  constructor(private readonly database: Database) {}

  /** Each status is a range of the index `by_outcome`, so builds that never started are not read. */
  async *newestFirst(jobId: number, statuses: readonly BuildStatus[], aboveId: number): AsyncGenerator<Candidate> {
    const range = `(SELECT id FROM builds FORCE INDEX (by_outcome)
      WHERE jobId = ? AND status = ? AND started = TRUE AND id > ? AND id < ? ORDER BY id DESC LIMIT ${PAGE})`;
    const ids = statuses.map(() => range).join(' UNION ALL ');
    for (let below = Number.MAX_SAFE_INTEGER; ;) {
      const values = statuses.flatMap((status) => [jobId, status, aboveId, below]);
      const page = await this.read(ids, values);
      yield* page;
      if (page.length < PAGE) return;
      below = (page.at(-1) as Candidate).id;
    }
  }

  /** A build that is starting counts, as its execution may have begun, and archived, before a poll shows that. */
  async withNumber(jobId: number, number: number): Promise<Candidate | undefined> {
    const ids = "SELECT id FROM builds WHERE jobId = ? AND number = ? AND (started = TRUE OR status = 'starting')";
    return (await this.read(ids, [jobId, number]))[0];
  }

  withIds(tenant: string, ids: number[]): Promise<Candidate[]> {
    return this.read('SELECT id FROM builds WHERE tenant = ? AND id IN (?)', [tenant, [0, ...ids]]);
  }

  /** The parent's attempt that made the child, or has taken it over. */
  async attemptWithChild(parentId: number, childId: number): Promise<number | undefined> {
    const statement = 'SELECT MAX(attemptId) AS id FROM child_builds WHERE parentId = ? AND childId = ?';
    const [row] = await this.database.rows<{ id: number | null }>(statement, [parentId, childId]);
    return row?.id ? Number(row.id) : undefined;
  }

  private async read(ids: string, values: unknown[]): Promise<Candidate[]> {
    const builds = await this.database.rows<Candidate>(
      `SELECT b.id, b.jobId, b.number, b.status, b.keepForever
       FROM (${ids}) found STRAIGHT_JOIN builds b ON b.id = found.id ORDER BY b.id DESC LIMIT ${PAGE}`,
      values,
    );
    return builds.map((build) => ({ ...build, keepForever: Boolean(build.keepForever) }));
  }
}
