import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { ListedBuild } from '../../builds/lifecycle/builds.repository';
import { BUILD_IS_HELD } from '../../builds/lifecycle/lane-key';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { type Sql, whereAll } from '../../platform/database/sql';

/** Narrows the held builds. A field that is left out narrows nothing. */
export interface HeldFilter {
  tenant?: string;
  jobId?: number;
  ids?: number[];
}

/** What the recovery from a restore reads from the tables of other modules. */
@Injectable()
export class RestoreQueries {
  constructor(private readonly database: Database) {}

  /** Whether there is anything that this database and another with the same data could both drive. */
  async hasControllersOrPools(): Promise<boolean> {
    const found = await this.database.rows(
      'SELECT 1 FROM controllers WHERE approved UNION ALL SELECT 1 FROM pools LIMIT 1',
    );
    return found.length > 0;
  }

  /** Every job. The index of builds by time begins with the tenant, which is why the count goes through the tenants. */
  async buildsPerJobSince(sql: Sql, since: Date): Promise<{ id: number; createdAt: Date; builds: number }[]> {
    const jobs = await sql.rows<{ id: number; createdAt: Date; builds: number | null }>(
      `SELECT j.id, j.createdAt, recent.builds FROM jobs j LEFT JOIN (
         SELECT b.jobId, COUNT(*) AS builds FROM tenants t STRAIGHT_JOIN builds b FORCE INDEX (by_time) ON b.tenant = t.name
         WHERE b.createdAt > ? GROUP BY b.jobId
       ) recent ON recent.jobId = j.id`,
      [since],
    );
    return jobs.map((job) => ({ ...job, builds: Number(job.builds ?? 0) }));
  }

  unsentAttempts(sql: Sql): Promise<Pick<Attempt, 'id' | 'buildId'>[]> {
    return sql.rows('SELECT id, buildId FROM attempts WHERE openOn > 0 AND sentAt IS NULL');
  }

  /** Without a tenant, in any tenant. */
  async jobIdByName(name: string, tenant?: string): Promise<number | undefined> {
    const where = { nameKey: jobNameKey(name), ...(tenant !== undefined && { tenant }) };
    return (await this.database.manager.findOne(Job, { select: { id: true }, where }))?.id;
  }

  /** Oldest first. */
  heldBuilds({ tenant, jobId, ids }: HeldFilter, page?: { afterId: number; limit: number }): Promise<ListedBuild[]> {
    const [where, values] = whereAll({
      'b.tenant = ?': tenant,
      'b.jobId = ?': jobId,
      'b.id IN (?)': ids,
      'b.id > ?': page?.afterId,
    });
    const statement = `SELECT b.id, b.size FROM builds b WHERE ${BUILD_IS_HELD} AND ${where} ORDER BY b.id`;
    return page
      ? this.database.rows(`${statement} LIMIT ?`, [...values, page.limit])
      : this.database.rows(statement, values);
  }

  /** The alert asks this every few seconds. With the index `lanes` it costs one look-up at any backlog. */
  async isAnyBuildHeld(): Promise<boolean> {
    const found = await this.database.rows(
      `SELECT id FROM builds b FORCE INDEX (lanes) WHERE ${BUILD_IS_HELD} LIMIT 1`,
    );
    return found.length > 0;
  }

  async heldBuildsPerJob(): Promise<{ name: string; builds: number }[]> {
    const jobs = await this.database.rows<{ name: string; builds: number }>(
      `SELECT j.name, COUNT(*) AS builds FROM builds b FORCE INDEX (lanes) STRAIGHT_JOIN jobs j ON j.id = b.jobId
       WHERE ${BUILD_IS_HELD} GROUP BY j.id, j.name ORDER BY j.name`,
    );
    return jobs.map(({ name, builds }) => ({ name, builds: Number(builds) }));
  }
}
