import { Injectable } from '@nestjs/common';
import { RESULT_THRESHOLDS, type ResultThreshold } from '../../jenkins/job-xml/facts/job-triggers';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import type { Attempt } from './attempt.entity';
import type { Build } from './build.entity';
import type { BuildResult } from './status';

/** Gives a `BuildWithJob`. */
export const SELECT_BUILDS =
  'SELECT b.*, j.name AS job, j.disabled AS jobDisabled FROM builds b JOIN jobs j ON j.id = b.jobId';

const JENKINS_RESULTS: Record<BuildResult, ResultThreshold> = {
  succeeded: 'SUCCESS',
  unstable: 'UNSTABLE',
  failed: 'FAILURE',
  aborted: 'ABORTED',
};

/** A downstream job, with the id, job name and number of the upstream build. */
type DownstreamOfBuild = { id: number; jobId: number; job: string; number: number };
type MarkedAttempt = Pick<Attempt, 'sentAt' | 'executionNumber'> & { openAtRestore: number };

export type LostBuild = Pick<Build, 'id' | 'number' | 'tenant' | 'reason' | 'onLoss'> &
  Pick<Attempt, 'job' | 'controller'>;

/** Reads that join builds and attempts with other tables. */
@Injectable()
export class BuildsQueries {
  constructor(private readonly database: Database) {}

  /** The jobs that this result of the build starts, each once however many links lead to it. Runs for every result. */
  downstreamJobsOf(tx: Transaction, buildId: number, result: BuildResult): Promise<DownstreamOfBuild[]> {
    return tx.rowsFor<DownstreamOfBuild>(
      `SELECT DISTINCT b.id, l.downstreamId AS jobId, j.name AS job, b.number FROM builds b
       STRAIGHT_JOIN job_links l ON l.upstreamId = b.jobId STRAIGHT_JOIN jobs j ON j.id = b.jobId
       WHERE b.id IN (?) AND l.threshold >= ${RESULT_THRESHOLDS.indexOf(JENKINS_RESULTS[result])}
         AND l.downstreamId IS NOT NULL AND j.triggersSince IS NOT NULL`,
      'id',
      buildId,
    );
  }

  async attemptWithMarker(buildId: number, number: number, marker: string): Promise<MarkedAttempt | undefined> {
    const [attempt] = await this.database.rows<MarkedAttempt>(
      `SELECT sentAt, executionNumber, EXISTS (
         SELECT 1 FROM restores r WHERE r.noticedAt >= a.createdAt AND r.noticedAt <= COALESCE(a.finishedAt, r.noticedAt)
       ) AS openAtRestore
       FROM attempts a WHERE buildId = ? AND number = ? AND marker = ?`,
      [buildId, number, marker],
    );
    return attempt;
  }

  /** Goes by the attempts, which have an index on their status and end. */
  lostSince(since: Date): Promise<LostBuild[]> {
    return this.database.rows(
      `SELECT b.id, b.number, b.tenant, b.reason, b.onLoss, a.job, a.controller
       FROM attempts a FORCE INDEX (by_ending)
       STRAIGHT_JOIN builds b ON b.id = a.buildId AND b.attempt = a.number AND b.status = 'lost'
       WHERE a.status = 'lost' AND a.finishedAt > ?`,
      [since],
    );
  }
}
