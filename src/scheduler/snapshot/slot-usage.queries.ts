import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { Database } from '../../platform/database/database';
import type { SlotUsage } from './slot-usage';

const USAGE_COLUMNS = 'a.buildId, a.jobId, a.controllerId, a.slots, a.createdAt, b.tenant, b.priority';

type UsageRow = Omit<SlotUsage, 'placedAt'> & { createdAt: Date };
type RunningRow = UsageRow &
  Pick<Attempt, 'versionId' | 'job' | 'workspace' | 'status' | 'idleExecutors'> & {
    locks: number;
    groupKey: string | null;
    recent: string | null;
  };

/** Reads attempts with what placement needs of their builds. The dispatcher does so in every round. */
@Injectable()
export class SlotUsageQueries {
  constructor(private readonly database: Database) {}

  /** Of the given builds, or of all. `recent` holds the durations of the job's last builds. */
  openAttempts(buildIds?: number[]): Promise<RunningRow[]> {
    return this.database.rows(
      `SELECT ${USAGE_COLUMNS}, a.versionId, a.job, a.workspace, a.locks, a.idleExecutors, a.status, b.groupKey, d.recent
       FROM attempts a FORCE INDEX (${buildIds ? 'by_build' : 'open_attempts'}) STRAIGHT_JOIN builds b ON b.id = a.buildId
       LEFT JOIN job_durations d ON d.jobId = a.jobId
       WHERE a.openOn > 0 ${buildIds ? 'AND a.buildId IN (?)' : ''} ORDER BY a.id`,
      [buildIds],
    );
  }

  lastEnded(limit: number): Promise<(UsageRow & { finishedAt: Date })[]> {
    return this.database.rows(
      `SELECT ${USAGE_COLUMNS}, a.finishedAt FROM attempts a FORCE INDEX (by_end) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.finishedAt IS NOT NULL ORDER BY a.finishedAt DESC, a.id DESC LIMIT ?`,
      [limit],
    );
  }
}
