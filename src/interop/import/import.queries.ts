import { Injectable } from '@nestjs/common';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { JobImport } from './job-import.entity';

/** An import with its job. `name` is the job's name at the source, and `job` its name here. */
export interface ImportedJob extends Omit<JobImport, 'original'>, Pick<Job, 'versionId' | 'disabled' | 'nextNumber'> {
  job: string;
}

/** What importing reads across modules. */
@Injectable()
export class ImportQueries {
  constructor(private readonly database: Database) {}

  async findBySourceName(tenant: string, name: string): Promise<ImportedJob | undefined> {
    return (await this.select('WHERE m.tenant = ? AND m.nameKey = ?', [tenant, jobNameKey(name)]))[0];
  }

  async findByJobId(jobId: number): Promise<ImportedJob | undefined> {
    return (await this.select('WHERE m.jobId = ?', [jobId]))[0];
  }

  listAfter(tenant: string, nameKey: string, limit: number): Promise<ImportedJob[]> {
    return this.select('WHERE m.tenant = ? AND m.nameKey > ? ORDER BY m.nameKey LIMIT ?', [tenant, nameKey, limit]);
  }

  /**
   * Whether a build of the job waits or is on a controller. A downstream build that is yet to be made counts as waiting.
   * It is one statement, so that a build on its way from one state to the next is seen in one of the two.
   */
  async activityOf(jobId: number): Promise<{ waiting: boolean; running: boolean }> {
    const open = await this.database.rows<{ status: string }>(
      `SELECT status FROM builds WHERE jobId = ? AND status IN ('queued', 'starting', 'running')
       UNION SELECT 'queued' FROM downstream_due WHERE jobId = ?`,
      [jobId, jobId],
    );
    return {
      waiting: open.some(({ status }) => status === 'queued'),
      running: open.some(({ status }) => status !== 'queued'),
    };
  }

  /** 0 if none of the job's builds has started. */
  async lastStartedBuildId(jobId: number): Promise<number> {
    const statement = 'SELECT MAX(id) AS id FROM builds FORCE INDEX (by_outcome) WHERE jobId = ? AND started = TRUE';
    return Number((await this.database.rows<{ id: number | null }>(statement, [jobId]))[0]?.id ?? 0);
  }

  /** Whether the job has an open attempt or a running warm-up on the controller. */
  async isJobActiveOn(controllerId: number, jobId: number): Promise<boolean> {
    const open = await this.database.rows(
      `SELECT 1 FROM attempts WHERE openOn = ? AND jobId = ?
       UNION SELECT 1 FROM warm_ups WHERE controllerId = ? AND jobId = ? AND status = 'running'`,
      [controllerId, jobId, controllerId, jobId],
    );
    return open.length > 0;
  }

  /** Leaves out the imports of deleted jobs. */
  private async select(clauses: string, values: unknown[]): Promise<ImportedJob[]> {
    const rows = await this.database.entities<JobImport, Omit<ImportedJob, 'disabled'> & { disabled: number }>(
      JobImport,
      `SELECT m.jobId, m.tenant, m.name, m.nameKey, m.source, m.digest, m.stage, m.staysDisabled, m.adoptedBy,
         m.changedAt, j.name AS job, j.versionId, j.disabled, j.nextNumber
       FROM moves m STRAIGHT_JOIN jobs j ON j.id = m.jobId AND j.deletedAt IS NULL ${clauses}`,
      values,
    );
    return rows.map((row) => ({ ...row, disabled: Boolean(row.disabled) }));
  }
}
