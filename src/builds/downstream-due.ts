import { THRESHOLDS, type Threshold } from '../jenkins/job-triggers';
import type { Transaction } from '../platform/sql';
import type { Cause } from './cause';
import type { Result } from './status';

const AS_IN_JENKINS: Record<Result, Threshold> = {
  succeeded: 'SUCCESS',
  unstable: 'UNSTABLE',
  failed: 'FAILURE',
  aborted: 'ABORTED',
};

/**
 * Notes, with a build's result, the jobs that are owed a build for it. A job is owed one however many links lead to it.
 * Returns whether there are any.
 */
export async function oweDownstream(
  tx: Transaction,
  { id, jobId }: { id: number; jobId: number },
  status: Result,
  dueAt: Date,
): Promise<boolean> {
  const owed = await tx.rows<{ jobId: number; job: string; number: number }>(
    `SELECT DISTINCT l.downstreamId AS jobId, j.name AS job, b.number FROM job_links l
     STRAIGHT_JOIN jobs j ON j.id = l.upstreamId STRAIGHT_JOIN builds b ON b.id = ?
     WHERE l.upstreamId = ? AND l.threshold >= ? AND l.downstreamId IS NOT NULL AND j.triggersSince IS NOT NULL`,
    [id, jobId, THRESHOLDS.indexOf(AS_IN_JENKINS[status])],
  );
  await tx.insert(
    'downstream_due',
    owed.map(({ jobId: owedId, job, number }) => {
      const cause: Cause = { upstream: { id, job, number, status } };
      return { buildId: id, jobId: owedId, cause: JSON.stringify(cause), dueAt };
    }),
  );
  return owed.length > 0;
}
