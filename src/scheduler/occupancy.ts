import { Injectable } from '@nestjs/common';
import type { Attempt } from '../builds/rows';
import { meanOf } from '../builds/track-records';
import { JobVersions } from '../jobs/job-versions';
import { Database } from '../platform/database';
import type { Occupant, PastStay, Stay } from './placement';

const MOST_PAST = 256;
const STAY = 'a.buildId, a.jobId, a.controllerId, a.slots, a.createdAt, b.tenant, b.priority';

type StayRow = Omit<Stay, 'placedAt'> & { createdAt: Date };
type OpenRow = StayRow &
  Pick<Attempt, 'versionId' | 'job' | 'workspace' | 'locks' | 'status'> & {
    groupKey: string | null;
    recent: string | null;
  };

/** What holds the fleet's slots, and what lately has. */
@Injectable()
export class Occupancy {
  constructor(
    private readonly database: Database,
    private readonly versions: JobVersions,
  ) {}

  async open(): Promise<Occupant[]> {
    const rows = await this.database.rows<OpenRow>(
      `SELECT ${STAY}, a.versionId, a.job, a.workspace, a.locks, a.status, b.groupKey, d.recent
       FROM attempts a FORCE INDEX (open_attempts) STRAIGHT_JOIN builds b ON b.id = a.buildId
       LEFT JOIN job_durations d ON d.jobId = a.jobId WHERE a.openOn > 0 ORDER BY a.id`,
    );
    const occupants: Occupant[] = [];
    for (const { createdAt, status, groupKey, recent, locks, ...row } of rows) {
      const { facts, policy } = await this.versions.get(row.versionId);
      occupants.push({
        ...row,
        placedAt: createdAt.getTime(),
        group: groupKey ? { key: groupKey, limit: policy.concurrency?.limit ?? 1 } : null,
        locks: Boolean(locks),
        starting: status === 'starting',
        readsCopy: status === 'starting' || facts.readsLate,
        meanMs: meanOf(recent),
      });
    }
    return occupants;
  }

  /** Newest first. */
  async past(): Promise<PastStay[]> {
    const rows = await this.database.rows<StayRow & { finishedAt: Date }>(
      `SELECT ${STAY}, a.finishedAt FROM attempts a FORCE INDEX (by_end) STRAIGHT_JOIN builds b ON b.id = a.buildId
       WHERE a.finishedAt IS NOT NULL ORDER BY a.finishedAt DESC, a.id DESC LIMIT ${MOST_PAST}`,
    );
    return rows.map(({ createdAt, finishedAt, ...row }) => ({
      ...row,
      placedAt: createdAt.getTime(),
      endedAt: finishedAt.getTime(),
    }));
  }
}
