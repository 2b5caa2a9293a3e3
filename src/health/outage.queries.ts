import { Injectable } from '@nestjs/common';
import type { OpenAttempt } from '../builds/lifecycle/attempt.entity';
import { Database } from '../platform/database/database';

/** An attempt that was open when its controller went down. `losses` counts its build's earlier lost attempts. */
export type InterruptedAttempt = Pick<OpenAttempt, 'buildId' | 'sentAt' | 'openOn' | 'onLoss' | 'stopReason'> & {
  losses: number;
};

/** Reads which attempts an outage of controllers affects, for its alert. */
@Injectable()
export class OutageQueries {
  constructor(private readonly database: Database) {}

  /** The attempts that are still open there, and those that have been closed since it went down. */
  interruptedAttempts(controllerId: number, downSince: Date | null): Promise<InterruptedAttempt[]> {
    return this.database.rows(
      `SELECT a.buildId, a.sentAt, a.openOn, b.onLoss, b.stopReason,
         (SELECT COUNT(*) FROM attempts e WHERE e.buildId = a.buildId AND e.number < a.number AND e.status = 'lost') AS losses
       FROM (
         SELECT id FROM attempts FORCE INDEX (open_attempts) WHERE openOn = ? AND outcome IS NULL
         UNION SELECT id FROM attempts FORCE INDEX (by_ending)
         WHERE status IN ('lost', 'withdrawn') AND finishedAt >= ? AND controllerId = ?
           AND (status = 'lost' OR sentAt IS NULL)
       ) hit STRAIGHT_JOIN attempts a ON a.id = hit.id STRAIGHT_JOIN builds b ON b.id = a.buildId ORDER BY a.buildId`,
      [controllerId, downSince, controllerId],
    );
  }

  async countSentOpenAttempts(controllerIds: number[]): Promise<number> {
    const [row] = await this.database.rows<{ count: number }>(
      'SELECT COUNT(*) AS count FROM attempts WHERE openOn IN (?) AND sentAt IS NOT NULL',
      [controllerIds],
    );
    return Number(row?.count);
  }
}
