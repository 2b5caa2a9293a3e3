import { Injectable } from '@nestjs/common';
import { BUILD_IS_HELD } from '../../builds/lifecycle/lane-key';
import type { PendingDownstream } from '../../builds/lifecycle/pending-downstream.entity';
import { Job } from '../../jobs/job.entity';
import { type JobLink, type LinkEnd, OPPOSITE_END } from '../../jobs/trigger-index/job-link.entity';
import { JobTimer } from '../../jobs/trigger-index/job-timer.entity';
import { TriggerProblem } from '../../jobs/trigger-index/trigger-problem.entity';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import type { PushSecret } from './push-secret.entity';

/** The timers of a job whose triggers are on. */
export interface ActiveTimer {
  jobId: number;
  name: string;
  /** As JSON, so that a row which can't be parsed fails only its own job. */
  specs: string;
  zone: string;
  /** Since when the timers have been unchanged and switched on. */
  since: Date;
}

export type DueDownstream = PendingDownstream & { originAt: Date };

/** What decides whether a job takes triggers. */
export type TriggeredJob = Pick<Job, 'id' | 'tenant' | 'name' | 'triggersSince' | 'deletedAt'> &
  Record<'disabled' | 'tenantDisabled', number>;

/** `job` is the name of the job at the other end, or null if there is no such job. */
type LinkWithJob = Pick<JobLink, 'name' | 'threshold'> & { job: string | null; triggersSince: Date | null };

/** What triggers read of jobs, builds and tenants. */
@Injectable()
export class TriggersQueries {
  constructor(private readonly database: Database) {}

  triggeredJobs(tx: Transaction, ids: number[]): Promise<TriggeredJob[]> {
    return tx.rows(
      'SELECT j.*, t.disabled AS tenantDisabled FROM jobs j JOIN tenants t ON t.name = j.tenant WHERE j.id IN (?)',
      [ids],
    );
  }

  activeTimersAfter(jobId: number, limit: number): Promise<ActiveTimer[]> {
    return this.database.rows(
      `SELECT t.jobId, j.name, t.specs, GREATEST(t.since, j.triggersSince) AS since,
         COALESCE((SELECT zone FROM job_time_zones z WHERE z.jobId = t.jobId), (SELECT COALESCE(zone, 'UTC') FROM timer_progress)) AS zone
       FROM job_timers t STRAIGHT_JOIN jobs j ON j.id = t.jobId
       WHERE t.jobId > ? AND j.triggersSince IS NOT NULL AND NOT j.disabled ORDER BY t.jobId LIMIT ?`,
      [jobId, limit],
    );
  }

  /** The jobs whose timers' last build has yet to start, and is not held. */
  async jobsWithWaitingTick(tx: Transaction, jobIds: number[]): Promise<Set<number>> {
    const rows = await tx.rows<{ jobId: number }>(
      `SELECT t.jobId FROM job_timers t STRAIGHT_JOIN builds b ON b.id = t.buildId
       WHERE t.jobId IN (?) AND b.status = 'queued' AND b.startedAt IS NULL AND NOT (${BUILD_IS_HELD})`,
      [jobIds],
    );
    return new Set(rows.map(({ jobId }) => jobId));
  }

  dueDownstream(now: Date, exceptJobIds: unknown[], limit: number): Promise<DueDownstream[]> {
    return this.database.rows(
      `SELECT d.*, COALESCE(b.originAt, b.createdAt, d.dueAt) AS originAt
       FROM downstream_due d LEFT JOIN builds b ON b.id = d.buildId
       WHERE (d.tryAt IS NULL OR d.tryAt <= ?) AND d.jobId NOT IN (?) ORDER BY d.buildId, d.jobId LIMIT ?`,
      [now, exceptJobIds, limit],
    );
  }

  async pushSecretIfEnabled(tenant: string): Promise<PushSecret | null> {
    const [row] = await this.database.rows<PushSecret>(
      'SELECT s.* FROM push_secrets s JOIN tenants t ON t.name = s.tenant WHERE s.tenant = ? AND NOT t.disabled',
      [tenant],
    );
    return row ?? null;
  }

  jobsWatching(repositoryDigests: string[]): Promise<Job[]> {
    return this.database.entities(
      Job,
      `SELECT DISTINCT j.* FROM job_repositories r STRAIGHT_JOIN jobs j ON j.id = r.jobId
       WHERE r.repository IN (?) ORDER BY j.nameKey`,
      [repositoryDigests],
    );
  }

  /** Whether a push of the commit to the ref has made a build of the job after `afterId`. Rebuilds don't count. */
  async hasBuiltPushAfter(jobId: number, afterId: number, commit: string, ref: string): Promise<boolean> {
    const rows = await this.database.rows(
      `SELECT id FROM builds FORCE INDEX (by_job) WHERE jobId = ? AND id > ? AND rebuildOf IS NULL
       AND JSON_VALUE(cause, '$.push.commit') = ? COLLATE utf8mb4_bin
       AND JSON_VALUE(cause, '$.push.ref') = ? COLLATE utf8mb4_bin LIMIT 1`,
      [jobId, afterId, commit, ref],
    );
    return rows.length > 0;
  }

  timersOf(jobId: number): Promise<JobTimer | null> {
    return this.database.manager.findOneBy(JobTimer, { jobId });
  }

  problemsOf(jobId: number): Promise<TriggerProblem[]> {
    return this.database.manager.find(TriggerProblem, { where: { jobId }, order: { kind: 'ASC' } });
  }

  /** The job's links in one direction, whichever end declares them. The strictest threshold comes first. */
  linksOf(jobId: number, towards: LinkEnd): Promise<LinkWithJob[]> {
    return this.database.rows(
      `SELECT l.name, l.threshold, j.name AS job, j.triggersSince FROM job_links l LEFT JOIN jobs j ON j.id = l.${towards}Id
       WHERE l.${OPPOSITE_END[towards]}Id = ? ORDER BY l.threshold`,
      [jobId],
    );
  }
}
