import { Injectable } from '@nestjs/common';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { insideFolder } from './folder.repository';

/** Reads jobs for Jenkins' API. Clients send these with every trigger and poll, so they bypass TypeORM's query builder. */
@Injectable()
export class ItemQueries {
  constructor(private readonly database: Database) {}

  async findJob(tenant: string, name: string): Promise<Job | undefined> {
    return (await this.jobs('SELECT * FROM jobs WHERE tenant = ? AND nameKey = ?', [tenant, jobNameKey(name)]))[0];
  }

  /** For a caller without a tenant. */
  async findJobOfEnabledTenant(name: string): Promise<Job | undefined> {
    const statement =
      'SELECT j.* FROM jobs j JOIN tenants t ON t.name = j.tenant WHERE j.nameKey = ? AND NOT t.disabled';
    return (await this.jobs(statement, [jobNameKey(name)]))[0];
  }

  /** Includes deleted jobs. */
  jobsWithIds(ids: readonly number[]): Promise<Job[]> {
    return this.jobs('SELECT * FROM jobs WHERE id IN (?)', [ids]);
  }

  /** At any depth, in the order of their names. */
  jobsInside(tenant: string, folder: string): Promise<Job[]> {
    const [inside, keys] = insideFolder(folder);
    return this.jobs(`SELECT * FROM jobs WHERE tenant = ? AND ${inside} ORDER BY nameKey`, [tenant, ...keys]);
  }

  /** The jobs that start this job, or that it starts. */
  linkedJobs(jobId: number, end: 'upstream' | 'downstream'): Promise<Job[]> {
    const otherEnd = end === 'upstream' ? 'downstream' : 'upstream';
    return this.jobs(
      `SELECT * FROM jobs WHERE id IN (SELECT ${end}Id FROM job_links WHERE ${otherEnd}Id = ?) ORDER BY nameKey`,
      [jobId],
    );
  }

  /** The full name of the first job or stored folder inside the folder. */
  async firstNameInside(tenant: string, folder: string): Promise<string | undefined> {
    const [inside, keys] = insideFolder(folder);
    const [first] = await this.database.rows<{ name: string }>(
      `(SELECT name, nameKey FROM jobs WHERE tenant = ? AND ${inside} ORDER BY nameKey LIMIT 1)
       UNION ALL (SELECT name, nameKey FROM folders WHERE tenant = ? AND ${inside} ORDER BY nameKey LIMIT 1) ORDER BY nameKey`,
      [tenant, ...keys, tenant, ...keys],
    );
    return first?.name;
  }

  private jobs(statement: string, values: unknown[]): Promise<Job[]> {
    return this.database.entities(Job, statement, values);
  }
}
