import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';

/** Reads a job's durations together with its workspaces. */
@Injectable()
export class JobStatsQueries {
  constructor(private readonly database: Database) {}

  /** A row for each workspace, the most recently used first, or one without `usedAt`. Each row has the durations. */
  durationsAndWorkspaces(jobId: number) {
    return this.database.rows<{ recent: string | null; controllerId: number; count: number; usedAt: Date | null }>(
      `SELECT d.recent, w.controllerId, w.count, w.usedAt FROM jobs j LEFT JOIN job_durations d ON d.jobId = j.id
         LEFT JOIN workspaces w ON w.jobId = j.id AND w.nameKey = j.nameKey WHERE j.id = ? ORDER BY w.usedAt DESC`,
      [jobId],
    );
  }
}
