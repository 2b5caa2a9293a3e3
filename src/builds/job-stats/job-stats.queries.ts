import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';

interface StatsRow {
  recent: string | null;
  historyOn: number | null;
  controllerId: number;
  count: number;
  usedAt: Date | null;
}

/** The controller of the last build that left a record. Until the first after a cut-over, the one that adopted the job, or 0. */
const HISTORY_ON = `COALESCE(
  (SELECT a.controllerId FROM attempts a
   WHERE a.buildId = (SELECT MAX(buildId) FROM build_records WHERE jobId = ?) AND a.buildId > COALESCE(s.lastTrialId, 0)
   ORDER BY a.number DESC LIMIT 1),
  IF(s.id IS NULL, NULL, COALESCE((SELECT c.id FROM controllers c WHERE c.name = s.adoptedBy), 0)))`;

/** Reads a job's durations together with its workspaces. */
@Injectable()
export class JobStatsQueries {
  constructor(private readonly database: Database) {}

  /** A row for each workspace, the most recently used first, or one without `usedAt`. Each row has the job's own figures. */
  durationsAndWorkspaces(jobId: number) {
    return this.database.rows<StatsRow>(
      `SELECT d.recent, ${HISTORY_ON} AS historyOn, w.controllerId, w.count, w.usedAt
       FROM jobs j LEFT JOIN job_durations d ON d.jobId = j.id
         LEFT JOIN (SELECT id, lastTrialId, adoptedBy FROM build_records WHERE jobId = ? AND buildId IS NULL LIMIT 1) s ON TRUE
         LEFT JOIN workspaces w ON w.jobId = j.id AND w.nameKey = j.nameKey WHERE j.id = ? ORDER BY w.usedAt DESC`,
      [jobId, jobId, jobId],
    );
  }
}
