import { Injectable } from '@nestjs/common';
import type { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';

export type ReportedJob = Pick<Job, 'id' | 'tenant' | 'name'>;

/** Reads the jobs that a report may be about. */
@Injectable()
export class ReportScopeQueries {
  constructor(private readonly database: Database) {}

  /** Every job there ever was, of one tenant or of all, by id. These are many, so no entities are made of them. */
  jobsOf(tenant?: string): Promise<ReportedJob[]> {
    const [where, values] = whereAll({ 'tenant = ?': tenant });
    return this.database.rows(`SELECT id, tenant, name FROM jobs WHERE ${where} ORDER BY id`, values);
  }
}
