import { RESULT_THRESHOLDS, type ResultThreshold } from '../../jenkins/job-xml/facts/job-triggers';
import type { Transaction } from '../../platform/database/transaction';
import type { Cause } from './cause';
import type { BuildResult } from './status';

const AS_IN_JENKINS: Record<BuildResult, ResultThreshold> = {
  succeeded: 'SUCCESS',
  unstable: 'UNSTABLE',
  failed: 'FAILURE',
  aborted: 'ABORTED',
};

/**
 * Notes, with a build's result, the jobs that are owed a build for it. A job is owed one however many links lead to it.
 * Returns whether there are any.
 */
export async function oweDownstream(tx: Transaction, id: number, status: BuildResult, dueAt: Date): Promise<boolean> {
  const owed = await tx.rowsFor<{ id: number; jobId: number; job: string; number: number }>(
    `SELECT DISTINCT b.id, l.downstreamId AS jobId, j.name AS job, b.number FROM builds b
     STRAIGHT_JOIN job_links l ON l.upstreamId = b.jobId STRAIGHT_JOIN jobs j ON j.id = b.jobId
     WHERE b.id IN (?) AND l.threshold >= ${RESULT_THRESHOLDS.indexOf(AS_IN_JENKINS[status])}
       AND l.downstreamId IS NOT NULL AND j.triggersSince IS NOT NULL`,
    'id',
    id,
  );
  await tx.add(
    'downstream_due',
    owed.map(({ jobId, job, number }) => {
      const cause: Cause = { upstream: { id, job, number, status } };
      return { buildId: id, jobId, cause: JSON.stringify(cause), dueAt };
    }),
  );
  return owed.length > 0;
}
