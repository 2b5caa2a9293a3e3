import { Injectable } from '@nestjs/common';
import { Attempt } from '../../../builds/lifecycle/attempt.entity';
import type { Build } from '../../../builds/lifecycle/build.entity';
import type { Sql } from '../../../platform/database/sql';

/** An ended build with its last attempt, if it had one. */
export interface EndedBuild extends Pick<
  Build,
  'id' | 'jobId' | 'versionId' | 'requires' | 'status' | 'createdAt' | 'startedAt'
> {
  finishedAt: Date;
  controller: string | null;
  lastAttemptStartedAt: Date | null;
}

export interface UncountedAttempt extends Pick<
  Attempt,
  'id' | 'jobId' | 'controller' | 'status' | 'slots' | 'warm' | 'createdAt' | 'startedAt' | 'finishedAt'
> {
  /** The status of the same build's attempt before this one. */
  previousStatus: Attempt['status'] | null;
}

/** Reads the builds and attempts whose facts are not yet packed, in the order of the `ageing` indexes: oldest first. */
@Injectable()
export class UncountedRowsQueries {
  /** A log is removed only from a counted build. `logRemoved` stands here so that the index gives the order. */
  endedBuilds(sql: Sql, limit: number): Promise<EndedBuild[]> {
    return sql.rows(
      `SELECT b.id, b.jobId, b.versionId, b.requires, b.status, b.createdAt, b.startedAt, b.finishedAt,
         a.controller, a.startedAt AS lastAttemptStartedAt
       FROM builds b FORCE INDEX (ageing) LEFT JOIN attempts a ON a.buildId = b.id AND a.number = b.attempt
       WHERE b.counted = FALSE AND b.logRemoved = FALSE AND b.finishedAt IS NOT NULL ORDER BY b.finishedAt LIMIT ?`,
      [limit],
    );
  }

  attempts(sql: Sql, which: 'closed' | 'all', limit: number): Promise<UncountedAttempt[]> {
    return sql.entities<Attempt, UncountedAttempt>(
      Attempt,
      `SELECT a.id, a.jobId, a.controller, a.status, a.slots, a.warm, a.createdAt, a.startedAt, a.finishedAt,
         earlier.status AS previousStatus
       FROM attempts a FORCE INDEX (ageing)
       LEFT JOIN attempts earlier ON earlier.buildId = a.buildId AND earlier.number = a.number - 1
       WHERE a.counted = FALSE AND ${which === 'closed' ? 'a.finishedAt IS NOT NULL' : 'TRUE'} ORDER BY a.finishedAt LIMIT ?`,
      [limit],
    );
  }
}
