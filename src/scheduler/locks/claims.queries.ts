import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import { whereAll } from '../../platform/database/sql';
import type { Transaction } from '../../platform/database/transaction';
import type { Claim } from './claim';
import { LockClaim } from './lock-claim.entity';

/** Reads claims together with their attempts, builds and controllers. */
@Injectable()
export class ClaimsQueries {
  constructor(private readonly database: Database) {}

  /** The steps' claims come in the order in which they were asked. */
  find(only: { tenants?: string[]; attemptId?: number; ofJobs?: true }): Promise<Omit<Claim, 'names'>[]> {
    const [where, values] = whereAll({
      'c.tenant IN (?)': only.tenants,
      'c.attemptId = ?': only.attemptId,
      'c.questionId <=> ?': only.ofJobs && null,
    });
    return this.database.entities(
      LockClaim,
      `SELECT c.*, a.buildId, j.name AS job, b.number, a.marker, a.status AS attemptStatus, a.controllerId, a.controller,
         k.state AS controllerState
       FROM lock_claims c STRAIGHT_JOIN attempts a ON a.id = c.attemptId STRAIGHT_JOIN builds b ON b.id = a.buildId
       STRAIGHT_JOIN jobs j ON j.id = b.jobId LEFT JOIN controllers k ON k.id = a.controllerId
       WHERE ${where} ORDER BY c.questionId`,
      values,
    );
  }

  /** The attempt that this transaction has opened for the build, if it has. One that was open before has its claim. */
  async newAttemptOf(tx: Transaction, buildId: number): Promise<number | undefined> {
    const [attempt] = await tx.rows<{ id: number }>(
      `SELECT a.id FROM attempts a FORCE INDEX (by_build) WHERE a.buildId = ? AND a.openOn > 0 AND a.sentAt IS NULL
         AND NOT EXISTS (SELECT 1 FROM lock_claims c WHERE c.attemptId = a.id)`,
      [buildId],
    );
    return attempt?.id;
  }
}
