import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import { pageInSteps } from '../../gateway/http/paging';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { VERSIONS_AT_ONCE } from '../../jobs/jobs.service';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { groupBy } from '../../platform/util/group-by';
import type { JobSearchPage, JobSearchQuery } from './dashboard.dto';
import { DashboardQueries, type FoundJob } from './dashboard.queries';

const RECENT_BUILDS = 12;

type JobSearchItem = JobSearchPage['items'][number];

/** Finds jobs by a part of their name, each with its latest builds. */
@Injectable()
export class JobSearch {
  constructor(
    private readonly queries: DashboardQueries,
    private readonly versions: JobVersionsService,
  ) {}

  async page(tenant: string | undefined, { search, cursor, limit }: JobSearchQuery): Promise<JobSearchPage> {
    const rows = await this.queries.searchJobs({ tenant, search, afterKey: cursor }, limit + 1);
    return pageInSteps<JobSearchItem>(
      { limit, step: VERSIONS_AT_ONCE },
      ({ name }) => jobNameKey(name),
      (count) => this.show(rows.splice(0, count)),
    );
  }

  private async show(jobs: FoundJob[]): Promise<JobSearchItem[]> {
    const jobIds = jobs.map(({ id }) => id);
    const builds = groupBy(await this.queries.recentBuildsOf(jobIds, RECENT_BUILDS), ({ jobId }) => jobId);
    const items = jobs.map(async (job) => {
      const { facts, policy } = await this.versions.get(job.versionId);
      const recent = (builds.get(job.id) ?? []).map(({ id, number, status, createdAt }) => ({
        id,
        number,
        status,
        createdAt: createdAt.toISOString(),
      }));
      return {
        name: job.name,
        tenant: job.tenant,
        kind: facts.kind,
        disabled: job.disabled,
        requires: policy.requires,
        usualMs: meanDurationOf(job.recentDurations),
        recent,
      };
    });
    return Promise.all(items);
  }
}
