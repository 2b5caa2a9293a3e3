import { Injectable } from '@nestjs/common';
import { Database } from '../../../platform/database/database';
import type { Build } from '../../lifecycle/build.entity';
import { BUILD_STATUSES, type BuildStatus } from '../../lifecycle/status';
import type { TransferStatus } from '../records/artifact-transfer.entity';
import type { KeepCheck } from '../records/keep-check.entity';

/** A keep check, with what decides it. */
export type DueKeepCheck = Pick<KeepCheck, 'buildId' | 'round' | 'mayClear'> &
  Pick<Build, 'jobId' | 'tenant' | 'keepForever' | 'finishedAt'> & { transferStatus: TransferStatus | null };

/** A job's discard rule, worked out for its builds as they are now. */
export interface DiscardLimits {
  /** Builds up to this id are past the limit on their number, unless they started after `keptSince`. */
  newestDiscardedId: number;
  keptSince: Date | null;
  /** Builds that started before this are past the limit on their age. */
  startedBefore: Date;
  sparedIds: number[];
}

/**
 * Reads across jobs, builds and transfers. Builds are found by the index `by_outcome`, so a long backlog is not read.
 */
@Injectable()
export class DiscardingQueries {
  constructor(private readonly database: Database) {}

  /**
   * The id of the job's newest started build with one of the statuses, after passing over `skip` of them. 0 if there is
   * none.
   */
  async newestStartedBuild(jobId: number, statuses: readonly BuildStatus[], skip = 0): Promise<number> {
    const newestOfEach = statuses.map(
      (status) => `(SELECT id FROM builds FORCE INDEX (by_outcome)
        WHERE jobId = ${jobId} AND status = '${status}' AND started = TRUE ORDER BY id DESC LIMIT ${skip + 1})`,
    );
    const [build] = await this.database.rows<{ id: number }>(
      `SELECT id FROM (${newestOfEach.join(' UNION ALL ')}) found ORDER BY id DESC LIMIT ${skip}, 1`,
    );
    return build?.id ?? 0;
  }

  /** The earliest start among the job's builds with a higher id. */
  async firstStartAfter(jobId: number, buildId: number): Promise<Date | null> {
    const [first] = await this.database.rows<{ startedAt: Date | null }>(
      `SELECT MIN(startedAt) AS startedAt FROM builds FORCE INDEX (by_outcome)
       WHERE jobId = ? AND status IN (?) AND started = TRUE AND id > ?`,
      [jobId, BUILD_STATUSES, buildId],
    );
    return first?.startedAt ?? null;
  }

  /** Some of the job's ended transfers that are past the limits. With `attemptId`, only that transfer, ended or not. */
  transfersPast(jobId: number, limits: DiscardLimits, attemptId?: number) {
    return this.database.rows<{ attemptId: number; buildId: number; startedAt: Date }>(
      `SELECT c.attemptId, c.buildId, b.startedAt FROM artifact_copies c STRAIGHT_JOIN builds b ON b.id = c.buildId
       WHERE c.discardable = TRUE AND c.jobId = ?
         AND ${attemptId ? `c.attemptId = ${attemptId}` : "c.status NOT IN ('pending', 'discarded')"}
         AND b.finishedAt IS NOT NULL AND NOT b.keepForever AND b.id NOT IN (?)
         AND ((b.id <= ? AND b.startedAt <= COALESCE(?, b.startedAt)) OR b.startedAt < ?)
       LIMIT 100`,
      [jobId, [0, ...limits.sparedIds], limits.newestDiscardedId, limits.keptSince, limits.startedBefore],
    );
  }

  /** For each job that was saved since that time, a row for each of the `count` versions before its current one. */
  earlierVersionsOfJobsSaved(since: Date, count: number) {
    return this.database.rows<{ job: string; jobId: number; versionId: number; earlierId: number }>(
      `SELECT j.name AS job, j.id AS jobId, j.versionId, e.id AS earlierId FROM jobs j
       STRAIGHT_JOIN job_versions v ON v.id = j.versionId
       STRAIGHT_JOIN job_versions e ON e.jobId = j.id AND e.number BETWEEN v.number - ? AND v.number - 1
       WHERE j.deletedAt IS NULL AND v.createdAt > ?`,
      [count, since],
    );
  }

  /** Some of the checks whose time has come, or whose transfer has ended. `exceptBuildIds` must not be empty. */
  async dueKeepChecks(now: Date, exceptBuildIds: unknown[]): Promise<DueKeepCheck[]> {
    const checks = await this.database.rows<DueKeepCheck>(
      `SELECT k.buildId, k.round, k.mayClear, b.jobId, b.tenant, b.keepForever, b.finishedAt, c.status AS transferStatus
       FROM keep_checks k STRAIGHT_JOIN builds b ON b.id = k.buildId
       LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt LEFT JOIN artifact_copies c ON c.attemptId = a.id
       WHERE (k.dueAt <= ? OR (k.dueAt IS NULL AND NOT (c.status <=> 'pending'))) AND k.buildId NOT IN (?)
       ORDER BY k.dueAt LIMIT 50`,
      [now, exceptBuildIds],
    );
    return checks.map((it) => ({ ...it, mayClear: Boolean(it.mayClear), keepForever: Boolean(it.keepForever) }));
  }
}
