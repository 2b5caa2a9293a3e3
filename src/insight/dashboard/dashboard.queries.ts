import { Injectable } from '@nestjs/common';
import { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Build } from '../../builds/lifecycle/build.entity';
import { jobNameKey } from '../../jenkins/syntax/job-name';
import { Job } from '../../jobs/job.entity';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';

interface WithDurations {
  /** The durations of the job's latest builds, as `job_durations` stores them. */
  recentDurations: string | null;
}

export type FoundJob = Job & WithDurations;
export type RecentBuild = Pick<Build, 'id' | 'jobId' | 'number' | 'status' | 'createdAt'>;

/** An open attempt with its build. `id` and `number` are the build's. */
export interface SlotHolder
  extends Pick<Attempt, 'slots' | 'status' | 'locks'>, Pick<Build, 'id' | 'tenant' | 'number'>, WithDurations {
  controller: string;
  job: string;
  attempt: number;
  since: Date;
}

/** The dashboard's reads that join jobs, builds, attempts and controllers. */
@Injectable()
export class DashboardQueries {
  constructor(private readonly database: Database) {}

  /** In the order of their names. Without a tenant it searches all. */
  searchJobs(
    { tenant, search, afterKey }: { tenant?: string; search: string; afterKey: string },
    limit: number,
  ): Promise<FoundJob[]> {
    const [where, values] = whereAll({
      'j.tenant = ?': tenant,
      'j.nameKey > ?': afterKey,
      'LOCATE(?, j.nameKey) > 0': search ? jobNameKey(search) : undefined,
    });
    return this.database.entities<Job, FoundJob>(
      Job,
      `SELECT j.*, d.recent AS recentDurations FROM jobs j LEFT JOIN job_durations d ON d.jobId = j.id
       WHERE ${where} ORDER BY j.nameKey LIMIT ?`,
      [...values, limit],
    );
  }

  /** Newest first. A subquery for each job reads just the end of its part of the index. */
  async recentBuildsOf(jobIds: number[], perJob: number): Promise<RecentBuild[]> {
    if (jobIds.length === 0) return [];
    const ofOneJob = `(SELECT id, jobId, number, status, createdAt FROM builds FORCE INDEX (by_job) WHERE jobId = ? ORDER BY id DESC LIMIT ${perJob})`;
    const builds = await this.database.rows<RecentBuild>(jobIds.map(() => ofOneJob).join(' UNION ALL '), jobIds);
    return builds.sort((a, b) => b.id - a.id);
  }

  /** Oldest first. Pages ask for this every second, so the join must begin at the few open attempts. */
  slotHolders(): Promise<SlotHolder[]> {
    return this.database.entities<Attempt, SlotHolder>(
      Attempt,
      `SELECT c.name AS controller, a.slots, a.status, a.locks, COALESCE(a.startedAt, a.createdAt) AS since,
         a.number AS attempt, b.id, b.tenant, j.name AS job, b.number, d.recent AS recentDurations
       FROM attempts a FORCE INDEX (open_attempts) STRAIGHT_JOIN builds b ON b.id = a.buildId
         JOIN controllers c ON c.id = a.openOn JOIN jobs j ON j.id = b.jobId LEFT JOIN job_durations d ON d.jobId = b.jobId
       WHERE a.openOn > 0 ORDER BY a.id`,
    );
  }
}
