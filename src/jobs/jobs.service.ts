import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { type NamePageQuery, pageInSteps } from '../gateway/http/paging';
import { Problem } from '../gateway/http/problem';
import { jobNameKey } from '../jenkins/syntax/job-name';
import { Database } from '../platform/database/database';
import type { Sql } from '../platform/database/sql';
import type { Transaction } from '../platform/database/transaction';
import { Job } from './job.entity';
import { JobVersionsService } from './versions/job-versions.service';
import { showJob } from './job-view';
import type { JobDto, JobPage, JobSummary } from './jobs.dto';

/** What is known of a version can be as large as its `config.xml`. */
export const VERSIONS_AT_ONCE = 10;

export const noSuchJob = (name: string): Problem => Problem.notFound(`job "${name}"`);

/** Finds jobs, and hands out their build numbers. */
@Injectable()
export class JobsService {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
  ) {}

  async find(tenant: string, name: string, sql: Sql = this.database): Promise<Job> {
    const job = await sql.manager.findOneBy(Job, { tenant, nameKey: jobNameKey(name) });
    if (!job) throw noSuchJob(name);
    return job;
  }

  async get(tenant: string, name: string): Promise<JobDto> {
    const job = await this.find(tenant, name);
    const configXml = await this.versions.configXmlWithoutSecrets(job.versionId);
    return { ...showJob(job, await this.versions.get(job.versionId)), configXml };
  }

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<JobPage> {
    const jobs = await this.database.manager.find(Job, {
      where: { tenant, nameKey: MoreThan(cursor) },
      order: { nameKey: 'ASC' },
      take: limit + 1,
    });
    return pageInSteps<JobSummary>(
      { limit, step: VERSIONS_AT_ONCE },
      ({ name }) => jobNameKey(name),
      (count) =>
        Promise.all(jobs.splice(0, count).map(async (job) => showJob(job, await this.versions.get(job.versionId)))),
    );
  }

  /** Locks the jobs in the order of their names, and returns them by `nameKey`. */
  async lock(tx: Transaction, names: string[]): Promise<Map<string | null, Job>> {
    const jobs = await tx.rows<Job>(
      'SELECT * FROM jobs FORCE INDEX (by_name) WHERE nameKey IN (?) ORDER BY nameKey FOR UPDATE',
      [[...new Set(names.map(jobNameKey))]],
    );
    return new Map(jobs.map((job) => [job.nameKey, job]));
  }

  /** Has the job's numbering go on from `next`, unless it is past that. */
  async raiseNumber(sql: Sql, id: number, next: number): Promise<void> {
    await sql.execute('UPDATE jobs SET nextNumber = GREATEST(nextNumber, ?) WHERE id = ?', [next, id]);
  }

  /** Stores the counters of jobs that were locked and gave out numbers. */
  async saveNumbers(tx: Transaction, jobs: Iterable<Job>): Promise<void> {
    await Promise.all([...jobs].map(({ id, nextNumber }) => tx.set('jobs', id, { nextNumber })));
  }
}
