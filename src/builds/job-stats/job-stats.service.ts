import { Injectable } from '@nestjs/common';
import { EventCenter } from '../../events/event-center';
import { WorkspacesRepository } from '../../fleet/controllers/workspaces.repository';
import { type ExecutionRef, jobNameKey } from '../../jenkins/syntax/job-name';
import { Clock } from '../../platform/database/clock';
import type { Transaction } from '../../platform/database/transaction';
import { TtlCache } from '../../platform/util/ttl-cache';
import { JobDurationsRepository } from './job-durations.repository';
import { JobStatsQueries } from './job-stats.queries';

/** Events keep the cache up to date. Its entries expire in case an event was missed. */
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
  /** The id of the controller whose own runs are the job's last builds. It may be that of none in the fleet. */
  historyOn?: number;
}

export interface WorkspaceUse {
  jobId: number;
  job: string;
  controllerId: number;
  /** 1 for the job's own directory, 2 for `@2`, and so on. */
  workspace: number;
}

/** The mean of the milliseconds in `job_durations.recent`. */
export function meanDurationOf(recent: string | null | undefined): number | null {
  const durations = recent?.split(',').map(Number);
  return durations ? durations.reduce((sum, each) => sum + each) / durations.length : null;
}

/** Records and caches how long each job takes, and where it has workspaces. */
@Injectable()
export class JobStatsService {
  private readonly cache = new TtlCache<number, JobStats>(CACHE_MS, {
    megabytes: 32,
    bytesOf: ({ workspaces }) => workspaces.length * 64,
  });

  constructor(
    private readonly durations: JobDurationsRepository,
    private readonly workspaces: WorkspacesRepository,
    private readonly queries: JobStatsQueries,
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

  async getUncached(jobId: number): Promise<JobStats> {
    const rows = await this.queries.durationsAndWorkspaces(jobId);
    return {
      meanMs: meanDurationOf(rows[0]?.recent),
      historyOn: rows[0]?.historyOn ?? undefined,
      workspaces: rows.flatMap(({ controllerId, count, usedAt }) =>
        usedAt ? { controllerId, count, usedAt: usedAt.getTime() } : [],
      ),
    };
  }

  addDuration(tx: Transaction, jobId: number, ms: number): Promise<void> {
    return this.durations.add(tx, jobId, ms);
  }

  addWorkspace(tx: Transaction, use: WorkspaceUse, execution: ExecutionRef): Promise<void> {
    return this.workspaces.recordUse(tx, {
      jobId: use.jobId,
      controllerId: use.controllerId,
      count: use.workspace,
      nameKey: jobNameKey(use.job),
      executionJob: execution.job,
      executionNumber: execution.number,
      usedAt: this.clock.now(),
    });
  }

  /** Forgets all of a job's workspaces, or the one on a controller, unless it has been used since `usedAt`. */
  async forgetWorkspaces(jobId: number, only?: { controllerId: number; usedAt: Date }): Promise<void> {
    await this.workspaces.deleteOfJob(jobId, only);
    this.events.emit('workspace.changed', { jobId });
  }
}
