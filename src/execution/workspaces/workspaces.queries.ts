import { Injectable } from '@nestjs/common';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { Database } from '../../platform/database/database';
import type { WarmUp } from './warm-up.entity';

/** After each time that it has made way for a build, a warm-up waits this much longer. */
const WAIT_PER_YIELD_MS = 2000;

/** A workspace, with the execution that used it last. */
export interface WorkspaceToCheck extends ExecutionRef {
  jobId: number;
  usedAt: Date;
}

/** Reads warm-ups and workspaces together with their jobs. */
@Injectable()
export class WorkspacesQueries {
  constructor(private readonly database: Database) {}

  /** For each controller, its first warm-up in this status. A waiting one counts unless it has just yielded or its job or tenant is paused. */
  firstWarmUps(status: 'running' | 'waiting', now: Date): Promise<WarmUp[]> {
    return this.database.rows(
      `SELECT * FROM warm_ups WHERE id IN (
         SELECT MIN(w.id) FROM warm_ups w JOIN jobs j ON j.id = w.jobId
         WHERE w.status = ? AND (w.status = 'running' OR (
           w.changedAt + INTERVAL w.yields * ${WAIT_PER_YIELD_MS * 1000} MICROSECOND <= ?
           AND NOT EXISTS (SELECT 1 FROM pauses p WHERE p.tenant = j.tenant AND IFNULL(p.jobId, j.id) = j.id)))
         GROUP BY w.controllerId)`,
      [status, now],
    );
  }

  /** By controller id: how many jobs have a workspace there, or are about to get one. */
  async workspaceCounts(): Promise<Map<number, number>> {
    const rows = await this.database.rows<{ controllerId: number; count: number }>(
      `SELECT controllerId, COUNT(*) AS count FROM (
         SELECT controllerId, jobId FROM workspaces
         UNION SELECT controllerId, jobId FROM warm_ups WHERE status IN ('waiting', 'running')) both_kinds
       GROUP BY controllerId`,
    );
    return new Map(rows.map(({ controllerId, count }) => [controllerId, Number(count)]));
  }

  /** A page of the controller's workspaces, without those that were made under an earlier name of their job. */
  workspacesAfter(controllerId: number, afterJobId: number, limit: number): Promise<WorkspaceToCheck[]> {
    return this.database.rows(
      `SELECT w.jobId, w.executionJob AS job, w.executionNumber AS number, w.usedAt
       FROM workspaces w JOIN jobs j ON j.id = w.jobId AND j.nameKey = w.nameKey
       WHERE w.controllerId = ? AND w.jobId > ? ORDER BY w.jobId LIMIT ?`,
      [controllerId, afterJobId, limit],
    );
  }
}
