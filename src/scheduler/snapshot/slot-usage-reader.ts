import { Injectable } from '@nestjs/common';
import { meanDurationOf } from '../../builds/job-stats/job-stats.service';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { orderRuleOf } from '../../jobs/versions/order-of-version';
import type { PastSlotUsage, RunningAttempt } from './slot-usage';
import { SlotUsageQueries } from './slot-usage.queries';

const MOST_PAST = 256;

/** Reads the attempts that use the fleet's slots, and the last that have ended. */
@Injectable()
export class SlotUsageReader {
  constructor(
    private readonly queries: SlotUsageQueries,
    private readonly versions: JobVersionsService,
  ) {}

  /** The open attempts of the given builds, or all open attempts. */
  async running(buildIds?: number[]): Promise<RunningAttempt[]> {
    const rows = await this.queries.openAttempts(buildIds);
    const running: RunningAttempt[] = [];
    for (const row of rows) {
      const { buildId, controllerId, tenant, priority, slots, jobId, job, versionId, workspace, groupKey } = row;
      const isAside = row.idleExecutors === 0;
      const version = await this.versions.get(versionId);
      const { facts, policy } = version;
      // Filters go through every attempt for every build, and are several times slower on objects made by spreading.
      running.push({
        buildId,
        controllerId,
        tenant,
        priority,
        slots: isAside ? 0 : slots,
        idleExecutors: row.idleExecutors,
        placedAt: row.createdAt.getTime(),
        jobId,
        job,
        versionId,
        workspace,
        group: groupKey ? { key: groupKey, limit: policy.concurrency?.limit ?? 1 } : null,
        locks: Boolean(row.locks) && !isAside,
        throttle: orderRuleOf(version, 'throttle'),
        starting: row.status === 'starting',
        readsCopy: row.status === 'starting' || facts.readsLate,
        meanMs: meanDurationOf(row.recent),
      });
    }
    return running;
  }

  /** Newest first. */
  async past(): Promise<PastSlotUsage[]> {
    const rows = await this.queries.lastEnded(MOST_PAST);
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
