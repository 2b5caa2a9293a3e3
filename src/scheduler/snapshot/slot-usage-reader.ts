import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Database } from '../../platform/database/database';
import type { PastSlotUsage, RunningAttempt, SlotUsage } from './placement-target';

const MOST_PAST = 256;
const STAY = 'a.buildId, a.jobId, a.controllerId, a.slots, a.createdAt, b.tenant, b.priority';

type StayRow = Omit<SlotUsage, 'placedAt'> & { createdAt: Date };
type OpenRow = StayRow &
  Pick<Attempt, 'versionId' | 'job' | 'workspace' | 'locks' | 'status'> & {
    groupKey: string | null;
    recent: string | null;
  };

/** What holds the fleet's slots, and what lately has. */
@Injectable()
export class SlotUsageReader {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersionsService,
  ) {}

  /** All, or those of some builds. */
  async running(buildIds?: number[]): Promise<RunningAttempt[]> {
    const rows = await this.database.rows<OpenRow>(
      `SELECT ${STAY}, a.versionId, a.job, a.workspace, a.locks, a.status, b.groupKey, d.recent
       FROM attempts a FORCE INDEX (${buildIds ? 'by_build' : 'open_attempts'}) STRAIGHT_JOIN builds b ON b.id = a.buildId
       LEFT JOIN job_durations d ON d.jobId = a.jobId
       WHERE a.openOn > 0 ${buildIds ? 'AND a.buildId IN (?)' : ''} ORDER BY a.id`,
      [buildIds],
    );
    const running: RunningAttempt[] = [];
    for (const row of rows) {
      const { buildId, controllerId, tenant, priority, slots, jobId, job, versionId, workspace, groupKey } = row;
      const { facts, policy } = await this.versions.get(versionId);
      // Filters go through every occupant for every build, and are several times slower on objects made by spreading.
      running.push({
        buildId,
        controllerId,
        tenant,
        priority,
        slots,
        placedAt: row.createdAt.getTime(),
        jobId,
        job,
        versionId,
        workspace,
        group: groupKey ? { key: groupKey, limit: policy.concurrency?.limit ?? 1 } : null,
        locks: Boolean(row.locks),
        starting: row.status === 'starting',
        readsCopy: row.status === 'starting' || facts.readsLate,
        meanMs: meanDurationOf(row.recent),
      });
    }
    return running;
  }

  /** Newest first. */
  async past(): Promise<PastSlotUsage[]> {
    const rows = await this.database.rows<StayRow & { finishedAt: Date }>(
      `SELECT ${STAY}, a.finishedAt FROM attempts a FORCE INDEX (by_end) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.finishedAt IS NOT NULL ORDER BY a.finishedAt DESC, a.id DESC LIMIT ${MOST_PAST}`,
    );
    return rows.map(({ buildId, controllerId, tenant, priority, slots, jobId, createdAt, finishedAt }) => ({
      buildId,
      controllerId,
      tenant,
      priority,
      slots,
      jobId,
      placedAt: createdAt.getTime(),
      endedAt: finishedAt.getTime(),
    }));
  }
}
