import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import type { Build } from '../../builds/lifecycle/build.entity';
import { Database } from '../../platform/database/database';
import type { Sql } from '../../platform/database/sql';
import { Supersession } from './supersession.entity';

/** With its build, and with that build's latest attempt if it has one. */
export type OwedSupersession = Supersession &
  Pick<Build, 'status' | 'attempt'> & { jobName: string } & Pick<
    Attempt,
    'controllerId' | 'job' | 'marker' | 'executionNumber' | 'sentAt'
  >;

/** `attemptId` is null while it waits. */
export interface OlderBuild {
  id: number;
  attemptId: number | null;
}

/** What superseding reads from the tables of builds. */
@Injectable()
export class SupersedingQueries {
  constructor(private readonly database: Database) {}

  /** Leaves out the builds whose running execution has been interrupted, and those that are being stopped anyway. */
  owed(except: (number | string)[], limit: number): Promise<OwedSupersession[]> {
    return this.database.entities<Supersession, OwedSupersession>(
      Supersession,
      `SELECT s.*, b.status, b.attempt, j.name AS jobName, a.controllerId, a.job, a.marker, a.executionNumber, a.sentAt
       FROM supersessions s STRAIGHT_JOIN builds b ON b.id = s.buildId STRAIGHT_JOIN jobs j ON j.id = b.jobId
       LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
       WHERE s.buildId NOT IN (?) AND (a.openOn IS NULL OR (s.toldAttempt <> b.attempt AND b.stopReason IS NULL))
       LIMIT ?`,
      [except, limit],
    );
  }

  /** The job's builds before that number that have yet to end. */
  olderOpen(sql: Sql, jobId: number, number: number): Promise<OlderBuild[]> {
    return sql.rows(
      `SELECT b.id, a.id AS attemptId FROM builds b FORCE INDEX (by_outcome)
       LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt AND a.openOn IS NOT NULL
       WHERE b.jobId = ? AND b.status IN ('queued', 'starting', 'running') AND b.number < ?`,
      [jobId, number],
    );
  }

  async newestNumberIn(lane: string): Promise<number | undefined> {
    const newest = (hot: boolean) =>
      `(SELECT number FROM builds FORCE INDEX (lanes) WHERE status = 'queued' AND lane = ? AND hot = ${hot} ORDER BY id DESC LIMIT 1)`;
    const [row] = await this.database.rows<Pick<Build, 'number'>>(
      `${newest(true)} UNION ALL ${newest(false)} ORDER BY number DESC`,
      [lane, lane],
    );
    return row?.number;
  }
}
