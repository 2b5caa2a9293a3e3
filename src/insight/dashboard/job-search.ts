import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import type { Build } from '../../builds/lifecycle/build.entity';
import { pageInSteps } from '../../gateway/http/paging';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import type { Job } from '../../jobs/job.entity';
import { VERSIONS_AT_ONCE } from '../../jobs/jobs.service';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import { groupBy } from '../../platform/util/group-by';
import type { JobSearchPage, JobSearchQuery } from './dashboard.dto';

const RECENT_BUILDS = 12;

type JobRow = Job & { recent: string | null };
type Found = JobSearchPage['items'][number];
type Recent = Pick<Build, 'id' | 'jobId' | 'number' | 'status' | 'createdAt'>;

/** Finds jobs by a part of their name, each with its latest builds. */
@Injectable()
export class JobSearch {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
  ) {}

  async page(tenant: string | undefined, { search, cursor, limit }: JobSearchQuery): Promise<JobSearchPage> {
    const [where, values] = whereAll({
      'j.tenant = ?': tenant,
      'j.nameKey > ?': cursor,
      'LOCATE(?, j.nameKey) > 0': search ? jobNameKey(search) : undefined,
    });
    const rows = await this.database.rows<JobRow>(
      `SELECT j.*, d.recent FROM jobs j LEFT JOIN job_durations d ON d.jobId = j.id WHERE ${where} ORDER BY j.nameKey LIMIT ?`,
      [...values, limit + 1],
    );
    return pageInSteps<Found>(
      { limit, step: VERSIONS_AT_ONCE },
      ({ name }) => jobNameKey(name),
      (count) => this.show(rows.splice(0, count)),
    );
  }

  private async show(jobs: JobRow[]): Promise<Found[]> {
    const builds = groupBy(await this.recentOf(jobs), ({ jobId }) => jobId);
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
        disabled: Boolean(job.disabled),
        requires: policy.requires,
        usualMs: meanDurationOf(job.recent),
        recent,
      };
    });
    return Promise.all(items);
  }

  private async recentOf(jobs: Job[]): Promise<Recent[]> {
    if (jobs.length === 0) return [];
    const one = `(SELECT id, jobId, number, status, createdAt FROM builds FORCE INDEX (by_job) WHERE jobId = ? ORDER BY id DESC LIMIT ${RECENT_BUILDS})`;
    const rows = await this.database.rows<Recent>(
      jobs.map(() => one).join(' UNION ALL '),
      jobs.map(({ id }) => id),
    );
    return rows.sort((a, b) => b.id - a.id);
  }
}
