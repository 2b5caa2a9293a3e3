import { Injectable } from '@nestjs/common';
import { type NamePageQuery, pageInSteps } from '../gateway/http/paging';
import { Problem } from '../gateway/http/problem';
import { jobNameKey } from '../jenkins/syntax/job-name';
import type { Sql } from '../platform/database/sql';
import { showJob } from './job-view';
import type { Job } from './job.entity';
import type { JobDto, JobPage, JobSummary } from './jobs.dto';
import { JobsRepository } from './jobs.repository';
import { JobVersionsService } from './versions/job-versions.service';

/** How many versions a list reads at a time. A version's facts can be as large as its `config.xml`. */
export const VERSIONS_AT_ONCE = 10;

export const noSuchJob = (name: string): Problem => Problem.notFound(`job "${name}"`);

/** Finds a tenant's jobs, and shows them. `JobEditor` changes them. */
@Injectable()
export class JobsService {
  constructor(
    private readonly repository: JobsRepository,
    private readonly versions: JobVersionsService,
  ) {}

  async find(tenant: string, name: string, sql?: Sql): Promise<Job> {
    const job = await this.repository.findByName(tenant, name, sql);
    if (!job) throw noSuchJob(name);
    return job;
  }

  async get(tenant: string, name: string): Promise<JobDto> {
    const job = await this.find(tenant, name);
    const configXml = await this.versions.configXmlWithoutSecrets(job.versionId);
    return { ...showJob(job, await this.versions.get(job.versionId)), configXml };
  }

  async list(tenant: string, { limit, cursor }: NamePageQuery): Promise<JobPage> {
    const jobs = await this.repository.pageAfter(tenant, cursor, limit + 1);
    return pageInSteps<JobSummary>(
      { limit, step: VERSIONS_AT_ONCE },
      ({ name }) => jobNameKey(name),
      (count) =>
        Promise.all(jobs.splice(0, count).map(async (job) => showJob(job, await this.versions.get(job.versionId)))),
    );
  }
}
