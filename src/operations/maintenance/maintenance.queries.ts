import { Injectable } from '@nestjs/common';
import { In, IsNull } from 'typeorm';
import { Job } from '../../jobs/job.entity';
import { JobVersion } from '../../jobs/versions/job-version.entity';
import { Database } from '../../platform/database/database';

/** What operations read from the tables of other modules. */
@Injectable()
export class MaintenanceQueries {
  constructor(private readonly database: Database) {}

  /** In one statement, so that no build slips through between its attempt's end and its artifacts' transfer. */
  async unfinishedWorkOn(controllerId: number): Promise<{ builds: number; transfers: number }> {
    const [row] = await this.database.rows<{ builds: number; transfers: number }>(
      `SELECT (SELECT COUNT(*) FROM attempts WHERE openOn = ?) AS builds,
         (SELECT COUNT(*) FROM artifact_copies WHERE controllerId = ? AND status = 'pending') AS transfers`,
      [controllerId, controllerId],
    );
    return { builds: Number(row?.builds), transfers: Number(row?.transfers) };
  }

  /** Each enabled job, with its current version. */
  async enabledJobs(): Promise<{ job: Job; version: JobVersion }[]> {
    const { manager } = this.database;
    const jobs = await manager.findBy(Job, { disabled: false, deletedAt: IsNull() });
    const versions = await manager.findBy(JobVersion, { id: In(jobs.map(({ versionId }) => versionId)) });
    const byId = new Map(versions.map((version) => [version.id, version]));
    return jobs.map((job) => ({ job, version: byId.get(job.versionId) as JobVersion }));
  }
}
