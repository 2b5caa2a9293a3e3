import { Injectable } from '@nestjs/common';
import type { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';

/** What the rules about related jobs read from other modules' tables. */
@Injectable()
export class RelatedJobsQueries {
  constructor(private readonly database: Database) {}

  jobsOf(tenant: string): Promise<Pick<Job, 'id' | 'name' | 'versionId'>[]> {
    return this.database.rows(
      'SELECT id, name, versionId FROM jobs WHERE tenant = ? AND deletedAt IS NULL ORDER BY id',
      [tenant],
    );
  }

  /** Those with a build that waits, or is owed after an upstream build. One statement sees it as the one or the other. */
  async withBuildToCome(jobIds: number[]): Promise<number[]> {
    const rows = await this.database.rows<{ id: number }>(
      `SELECT j.id FROM jobs j WHERE j.id IN (?) AND NOT j.disabled AND (
         (SELECT 1 FROM builds b FORCE INDEX (by_outcome) WHERE b.jobId = j.id AND b.status = 'queued' LIMIT 1) IS NOT NULL
         OR j.id IN (SELECT jobId FROM downstream_due))`,
      [jobIds],
    );
    return rows.map(({ id }) => id);
  }
}
