import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { type ExecutionRef, jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { TtlCache } from '../../platform/util/ttl-cache';
import { overwriting, type Transaction } from '../../platform/database/transaction';

const RECENT_BUILDS = 10;
/** Events keep the cache right. This is for one that was missed. */
const CACHE_MS = 60_000;

export interface JobWorkspace {
  controllerId: number;
  /** Jenkins gives each of a job's concurrent builds a directory of its own. */
  count: number;
  usedAt: number;
}

/** What a job's earlier builds say about its next. */
export interface JobStats {
  /** Null until a build has run to its end. */
  meanMs: number | null;
  /** The most recently used comes first. */
  workspaces: JobWorkspace[];
}

export interface WorkspaceUse {
  jobId: number;
  job: string;
  controllerId: number;
  /** 1 for the job's own directory, 2 for `@2`, and so on. */
  workspace: number;
}

/** Reads `job_durations.recent`. */
export function meanDurationOf(recent: string | null | undefined): number | null {
  const durations = recent?.split(',').map(Number);
  return durations ? durations.reduce((sum, each) => sum + each) / durations.length : null;
}

/** How long each job takes, and where it has workspaces. */
@Injectable()
export class JobStatsService {
  private readonly cache = new TtlCache<number, JobStats>(CACHE_MS, {
    megabytes: 32,
    bytesOf: ({ workspaces }) => workspaces.length * 64,
  });

  constructor(
    private readonly database: Database,
    private readonly events: EventCenter,
    private readonly clock: Clock,
  ) {
    for (const name of ['workspace.changed', 'job.changed'] as const)
      events.on(name, ({ jobId }) => this.cache.delete(jobId));
    events.on('build.ended', ({ jobId, waited }) => waited || this.cache.delete(jobId));
    for (const name of ['controller.registered', 'relay.resumed'] as const) events.on(name, () => this.cache.clear());
  }

  get(jobId: number): Promise<JobStats> {
    return this.cache.get(jobId, () => this.getUncached(jobId));
  }

  /** Straight from the database. */
  async getUncached(jobId: number): Promise<JobStats> {
    const rows = await this.database.rows<
      { recent: string | null; usedAt: Date | null } & Omit<JobWorkspace, 'usedAt'>
    >(
      `SELECT d.recent, w.controllerId, w.count, w.usedAt FROM jobs j LEFT JOIN job_durations d ON d.jobId = j.id
         LEFT JOIN workspaces w ON w.jobId = j.id AND w.nameKey = j.nameKey WHERE j.id = ? ORDER BY w.usedAt DESC`,
      [jobId],
    );
    return {
      meanMs: meanDurationOf(rows[0]?.recent),
      workspaces: rows.flatMap(({ controllerId, count, usedAt }) =>
        usedAt ? { controllerId, count, usedAt: usedAt.getTime() } : [],
      ),
    };
  }

  async addDuration(tx: Transaction, jobId: number, ms: number): Promise<void> {
    await tx.upsert(
      'job_durations',
      [{ jobId, recent: String(Math.max(0, Math.round(ms))) }],
      `recent = SUBSTRING_INDEX(CONCAT(VALUES(recent), ',', recent), ',', ${RECENT_BUILDS})`,
    );
  }

  async addWorkspace(tx: Transaction, use: WorkspaceUse, execution: ExecutionRef): Promise<void> {
    const { jobId, controllerId, workspace: count } = use;
    const latest = {
      nameKey: jobNameKey(use.job),
      executionJob: execution.job,
      executionNumber: execution.number,
      usedAt: this.clock.now(),
    };
    await tx.upsert(
      'workspaces',
      [{ jobId, controllerId, count, ...latest }],
      `count = GREATEST(IF(nameKey = VALUES(nameKey), count, 0), VALUES(count)), ${overwriting(latest)}`,
    );
  }

  /** Forgets all of a job's workspaces, or the one on a controller, unless it has been used since `usedAt`. */
  async forgetWorkspaces(jobId: number, only?: { controllerId: number; usedAt: Date }): Promise<void> {
    await this.database.execute(
      `DELETE FROM workspaces WHERE jobId = ? ${only ? 'AND controllerId = ? AND usedAt <= ?' : ''}`,
      only ? [jobId, only.controllerId, only.usedAt] : [jobId],
    );
    this.events.emit('workspace.changed', { jobId });
  }
}
